using System.Collections.Generic;
using Testbed.Core;
using Testbed.Hardware;
using Testbed.Wire;

namespace Testbed.Devices;

/// <summary>
/// Something on a chip's pins or buses. A class that derives from this, is `Named` and takes a `DeviceSetup`
/// adds one. It shares the chip's power, but a reset of the chip does not reach it.
/// </summary>
public abstract class Device(DeviceSetup setup)
{
    /// <summary>What the world does to it, such as a temperature. Its constructor sets defaults.</summary>
    protected Dictionary<string, double> Inputs { get; } = [];

    protected ulong NowNs => setup.Node.NowNs;

    public void SetInput(string name, double value)
    {
        if (!Inputs.ContainsKey(name))
        {
            throw SetupException.Unknown("input", name, Inputs.Keys);
        }
        Inputs[name] = value;
        OnInput();
    }

    /// <summary>Comes before the chip's first instruction.</summary>
    public virtual void PowerOn()
    {
    }

    protected virtual void OnInput()
    {
    }

    protected void NoticeUnmodelled(byte command) =>
        setup.Node.Notice(NoticeCause.UnmodelledDeviceCommand, command);
}

/// <summary>Where a device is attached, by the keys of its description.</summary>
public sealed class DeviceSetup(Node node, Terminals terminals, Dictionary<string, string> keys)
{
    public Node Node => node;

    public IPin Pin(string key) => terminals.TakePin(Take(key));
    public Spi Spi(string key) => terminals.Spi(Take(key));
    public I2c I2c(string key) => terminals.I2c(Take(key));

    public string Take(string key) => keys.Remove(key, out var value)
        ? value
        : throw new SetupException($"a device lacks its '{key}'");

    public void RefuseOtherKeys()
    {
        if (keys.Count > 0)
        {
            throw new SetupException($"a device has no use for [{string.Join(", ", keys.Keys)}]");
        }
    }
}

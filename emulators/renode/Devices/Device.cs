using System;
using System.Collections.Generic;
using System.Text;
using System.Text.Json;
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
    private readonly Dictionary<string, double> beneathHolds = [];

    public CurrentMeter Current { get; } = new(setup.Node.Time);

    /// <summary>What the world does to it, such as a temperature. Its constructor sets defaults.</summary>
    protected Dictionary<string, double> Inputs { get; } = [];

    protected ulong NowNs => setup.Node.NowNs;

    /// <summary>The value that the input has whenever it is not held.</summary>
    public void Feed(string name, double value)
    {
        CheckInput(name);
        if (beneathHolds.ContainsKey(name))
        {
            beneathHolds[name] = value;
            return;
        }
        Inputs[name] = value;
        OnInput();
    }

    /// <summary>NaN lets it go.</summary>
    public void Hold(string name, double value)
    {
        CheckInput(name);
        if (!double.IsNaN(value))
        {
            beneathHolds.TryAdd(name, Inputs[name]);
            Inputs[name] = value;
        }
        else if (beneathHolds.Remove(name, out var fed))
        {
            Inputs[name] = fed;
        }
        Report(name, Inputs[name], double.IsNaN(value) ? ChangeCause.LetGo : ChangeCause.Held);
        OnInput();
    }

    /// <summary>Comes before the chip's first instruction.</summary>
    public virtual void PowerOn()
    {
    }

    protected virtual void OnInput()
    {
    }

    /// <summary>Tells the controller of something that a user could see, such as a brightness.</summary>
    protected void Show(string name, double value) =>
        Report(name, value, setup.Node.IsPowered ? ChangeCause.Firmware : ChangeCause.Restart);

    protected void NoticeUnmodelled(uint command) =>
        setup.Node.Notice(NoticeCause.UnmodelledDeviceCommand, command);

    private void Report(string name, double value, ChangeCause cause) => setup.Node.Reporter.SendNews(
        new DeviceChanged(setup.Number, cause, value), Encoding.UTF8.GetBytes(name));

    private void CheckInput(string name)
    {
        if (!Inputs.ContainsKey(name))
        {
            throw SetupException.Unknown("input", name, Inputs.Keys);
        }
    }
}

/// <summary>Where a device is attached and how it is set up, by the keys of its description.</summary>
public sealed class DeviceSetup(Node node, Terminals terminals, byte number, ReadOnlySpan<byte> json)
{
    private static readonly JsonSerializerOptions Spelling =
        new() { PropertyNamingPolicy = JsonNamingPolicy.SnakeCaseLower };

    private readonly Dictionary<string, JsonElement> keys =
        JsonSerializer.Deserialize<Dictionary<string, JsonElement>>(json)!;

    public Node Node => node;
    public byte Number => number;

    public IPin Pin(string key) => terminals.TakePin(Take(key));
    public Spi Spi(string key) => terminals.Spi(Take(key));
    public I2c I2c(string key) => terminals.I2c(Take(key));

    public bool Has(string key) => keys.ContainsKey(key);

    public string Take(string key) =>
        Take<string?>(key, null) ?? throw new SetupException($"a device lacks its '{key}'");

    public T Take<T>(string key, T otherwise) =>
        keys.Remove(key, out var value) ? value.Deserialize<T>(Spelling)! : otherwise;

    public void RefuseOtherKeys()
    {
        if (keys.Count > 0)
        {
            throw new SetupException($"a device has no use for [{string.Join(", ", keys.Keys)}]");
        }
    }
}

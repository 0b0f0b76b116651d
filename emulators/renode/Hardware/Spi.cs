using System.Collections.Generic;

namespace Testbed.Hardware;

/// <summary>A device on an SPI bus. It hears only what is sent while it is selected.</summary>
public interface ISpiDevice
{
    /// <summary>At the end of a byte. The answer went out meanwhile, so it cannot depend on that.</summary>
    byte Exchange(byte sent);

    void Deselect();
}

/// <summary>An SPI bus, a byte at a time, most significant bit first. Its master keeps the time.</summary>
public sealed class Spi
{
    public const byte Undriven = 0xFF;

    private readonly List<(ISpiDevice Device, IPin Select)> devices = [];

    /// <summary>A low `select` chooses the device. The board pulls it up.</summary>
    public void Attach(ISpiDevice device, IPin select)
    {
        devices.Add((device, select));
        select.Set(Drive.PullUp);
        select.Changed += () =>
        {
            if (select.IsHigh)
            {
                device.Deselect();
            }
        };
    }

    public byte Exchange(byte sent)
    {
        var answer = Undriven;
        foreach (var (device, select) in devices)
        {
            answer &= select.IsHigh ? Undriven : device.Exchange(sent);
        }
        return answer;
    }
}

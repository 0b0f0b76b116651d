using System.Collections.Generic;

namespace Testbed.Hardware;

/// <summary>A device on an I²C bus. Where it answers true, it acknowledges.</summary>
public interface II2cDevice
{
    /// <summary>Its address has followed a start or a repeated start.</summary>
    bool Start(bool isRead);

    bool Write(byte sent);
    byte Read();
}

/// <summary>An I²C bus with one master, a byte at a time. The master keeps the time.</summary>
public sealed class I2c
{
    private readonly Dictionary<int, II2cDevice> devices = [];

    public void Attach(II2cDevice device, int address)
    {
        if (!devices.TryAdd(address, device))
        {
            throw new SetupException($"two devices have the address 0x{address:x2} on one bus");
        }
    }

    /// <summary>The device that acknowledges its address, or null.</summary>
    public II2cDevice? Start(int address, bool isRead) =>
        devices.TryGetValue(address, out var device) && device.Start(isRead) ? device : null;
}

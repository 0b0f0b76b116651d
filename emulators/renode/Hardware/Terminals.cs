using System.Collections.Generic;
using System.Linq;

namespace Testbed.Hardware;

/// <summary>A chip's pins and buses by name: where its peripherals and the board's devices meet.</summary>
public sealed class Terminals(
    IEnumerable<string> pinNames, IEnumerable<string> spiNames, IEnumerable<string> i2cNames)
{
    private readonly Dictionary<string, Pin> pins = pinNames.ToDictionary(name => name, _ => new Pin());
    private readonly Dictionary<string, Spi> spis = spiNames.ToDictionary(name => name, _ => new Spi());
    private readonly Dictionary<string, I2c> i2cs = i2cNames.ToDictionary(name => name, _ => new I2c());
    private readonly HashSet<string> takenPins = [];

    public Pin Pin(string name) => Find(pins, "pin", name);
    public Spi Spi(string name) => Find(spis, "SPI bus", name);
    public I2c I2c(string name) => Find(i2cs, "I2C bus", name);

    /// <summary>For a device.</summary>
    public IPin TakePin(string name) =>
        takenPins.Add(name) ? Pin(name) : throw new SetupException($"two devices are on the pin {name}");

    public void Release()
    {
        foreach (var pin in pins.Values)
        {
            pin.Release();
        }
    }

    private T Find<T>(Dictionary<string, T> known, string what, string name) =>
        known.TryGetValue(name, out var found)
            ? found
            : throw SetupException.Unknown(what, name, [.. pins.Keys, .. spis.Keys, .. i2cs.Keys]);
}

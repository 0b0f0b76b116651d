using System;
using Testbed.Hardware;
using Testbed.Wire;

namespace Testbed.Chips.Nrf52840;

/// <summary>Events from pins' edges and from the ports' DETECT signal, and tasks that drive pins.</summary>
public sealed class Gpiote : NordicPeripheral
{
    public const uint Rising = 1 << 16, Falling = 2 << 16;

    private const int Port = 31;
    private const uint FirstOut = 0x00, FirstSet = 0x30, FirstClear = 0x60, FirstConfig = 0x510, Channels = 8;
    private const uint Mode = 3, ModeAndPin = 0x3F03, EventMode = 1, TaskMode = 3, StartsHigh = 1 << 20;

    private readonly bool[] highs = new bool[Channels];

    public Gpiote(Slot slot) : base(slot)
    {
        Declare([], [Port]);
        for (var channel = 0u; channel < Channels; channel++)
        {
            var step = 4 * channel;
            Declare([FirstOut + step, FirstSet + step, FirstClear + step], [(int)channel]);
            Keep(FirstConfig + step);
        }
    }

    /// <summary>Gives the pin whose `LevelOf` or `Watches` may be another now.</summary>
    public event Action<int>? PinChanged;

    /// <summary>Whether a channel drives that pin high; null if it is left to its port.</summary>
    public bool? LevelOf(int pin) => ChannelOf(pin, TaskMode) is { } channel ? highs[channel] : null;

    public bool Watches(int pin) => ChannelOf(pin, EventMode) != null;
    public void Detect() => Raise(Port);

    public void OnEdges(uint pin, uint edges)
    {
        for (var channel = 0u; channel < Channels; channel++)
        {
            var config = this[FirstConfig + 4 * channel];
            if ((config & ModeAndPin) == (pin << 8 | EventMode) && (config & edges) != 0)
            {
                Raise((int)channel);
            }
        }
    }

    protected override void RunTask(uint offset)
    {
        var channel = offset % FirstSet / 4;
        var config = this[FirstConfig + 4 * channel];
        var edges = offset >= FirstClear ? Falling : offset >= FirstSet ? Rising : config;
        highs[channel] = highs[channel] ? (edges & Falling) == 0 : (edges & Rising) != 0;
        UpdatePin(config);
    }

    protected override void WriteRegister(uint offset, uint value)
    {
        var before = this[offset];
        base.WriteRegister(offset, value);
        if (offset is >= FirstConfig and < FirstConfig + 4 * Channels)
        {
            var channel = (int)(offset - FirstConfig) / 4;
            highs[channel] = (value & StartsHigh) != 0;
            UpdatePin(before);
            UpdatePin(value);
            Node.Loads.Set(Load.PinEvent, (value & Mode) == EventMode, channel);
        }
    }

    private uint? ChannelOf(int pin, uint mode)
    {
        for (var channel = 0u; channel < Channels; channel++)
        {
            if ((this[FirstConfig + 4 * channel] & ModeAndPin) == ((uint)pin << 8 | mode))
            {
                return channel;
            }
        }
        return null;
    }

    private void UpdatePin(uint config)
    {
        if ((config & Mode) is TaskMode or EventMode)
        {
            PinChanged?.Invoke((int)(config & ModeAndPin) >> 8);
        }
    }
}

using System;
using System.Numerics;
using Testbed.Core;
using Testbed.Hardware;
using Testbed.Wire;

namespace Testbed.Chips.Nrf52840;

/// <summary>Both ports. A pin is numbered as in a PSEL register, and so is its bit in a mask.</summary>
public sealed class Gpio : Peripheral
{
    public const int Pins = 48;
    public const uint NoPin = 0xFFFFFFFF;

    private const int PortPins = 32;
    private const ulong WakeUpNs = 16_500; // the product specification's tOFF2ON, as recalled
    private const uint SecondPort = 0x300;
    private const uint Out = 0x504, OutSet = 0x508, OutClr = 0x50C, In = 0x510, Dir = 0x514, DirSet = 0x518;
    private const uint DirClr = 0x51C, Latch = 0x520, DetectMode = 0x524;
    private const uint FirstConfig = 0x700, LastConfig = 0x77C;

    // PIN_CNF
    private const uint Output = 1, Disconnected = 2, Pull = 3 << 2, PullDown = 1 << 2, PullUp = 3 << 2;
    private const uint Sense = 3 << 16, SenseHigh = 2 << 16, SenseLow = 3 << 16;
    private const uint HighDrives = 0b1010_1110; // a bit for each value of DRIVE

    private readonly Gpiote gpiote;
    private readonly Pin[] pins = new Pin[Pins];
    private readonly uint[] configs = new uint[2 * PortPins];
    private readonly bool?[] lent = new bool?[Pins];
    private readonly Waveform?[] waves = new Waveform?[Pins];
    private readonly Alarm edge;
    private readonly Alarm? wakeUp; // in System OFF
    private ulong driven, outputs, highs, inputs, sensed, latched, detectsByLatch, modulated;
    private bool detects;

    public Gpio(Slot slot) : base(slot)
    {
        gpiote = Die.Find<Gpiote>();
        Array.Fill(configs, Disconnected);
        edge = Node.NewAlarm(FollowWaves);
        wakeUp = slot.Cause == ResetCause.SystemOff
            ? Node.NewAlarm(() => Node.Boot(ResetCause.WakeUp))
            : null;
        if (slot is { Cause: ResetCause.SystemOff or ResetCause.WakeUp, Before: Gpio before })
        {
            before.configs.CopyTo(configs, 0);
            (driven, latched, detectsByLatch) = (before.driven, before.latched, before.detectsByLatch);
            detects = slot.Cause == ResetCause.WakeUp;
        }
        for (var pin = 0; pin < Pins; pin++)
        {
            var own = pin;
            pins[pin] = Die.Terminals.Pin(NameOf(pin));
            pins[pin].OnChangeInChip = () => Observe(own);
        }
        for (var pin = 0; pin < Pins; pin++)
        {
            pins[pin].SetDutyFromChip(null);
            Configure(pin, configs[pin]);
        }
        gpiote.PinChanged += pin => Configure(pin, configs[pin]);
    }

    public static string NameOf(int pin) => $"P{pin / PortPins}.{pin % PortPins:00}";

    /// <summary>Whether a PSEL register connects one.</summary>
    public static bool IsPin(uint select) => select < Pins;

    public bool IsHigh(uint pin) => pins[pin].IsHigh;

    /// <summary>A peripheral takes the pin from its port, and drives it. Null gives it back.</summary>
    public void Lend(uint select, bool? isHigh)
    {
        if (IsPin(select) && lent[select] != isHigh)
        {
            lent[select] = isHigh;
            Configure((int)select, configs[select]);
        }
    }

    /// <summary>The same for a PWM. A device sees the duty cycle, and only the chip the edges.</summary>
    public void Modulate(uint select, Waveform? wave)
    {
        if (IsPin(select))
        {
            (waves[select], modulated) = (wave, With(modulated, (int)select, wave != null));
            pins[select].SetDutyFromChip(wave?.HighShare);
            Observe((int)select);
            FollowWaves();
        }
    }

    /// <summary>For the console's line, which is on whichever pin the UARTE names.</summary>
    public void PulseLow(uint pin)
    {
        gpiote.OnEdges(pin, Gpiote.Falling | Gpiote.Rising);
        if (pin < Pins && (configs[pin] & (Sense | Disconnected)) == SenseLow)
        {
            latched |= 1UL << (int)pin;
            UpdateDetect(sensed | 1UL << (int)pin);
            UpdateDetect(sensed);
        }
    }

    public override uint Read(uint offset)
    {
        var (first, register) = Split(offset);
        return register switch
        {
            Out or OutSet or OutClr => (uint)(driven >> first),
            Dir or DirSet or DirClr => (uint)(outputs >> first),
            In => (uint)(PresentInputs() >> first),
            Latch => (uint)(latched >> first),
            DetectMode => (uint)(detectsByLatch >> first) & 1,
            >= FirstConfig and <= LastConfig => configs[first + (register - FirstConfig) / 4],
            _ => base.Read(offset),
        };
    }

    public override void Write(uint offset, uint value)
    {
        var (first, register) = Split(offset);
        var (port, bits) = ((ulong)uint.MaxValue << first, (ulong)value << first);
        switch (register)
        {
            case Out or OutSet or OutClr:
                Apply(Changed(driven, register - Out, port, bits), outputs);
                break;
            case Dir or DirSet or DirClr:
                Apply(driven, Changed(outputs, register - Dir, port, bits));
                break;
            case Latch: // what stays set gives DETECT a new edge
                latched = latched & ~bits | sensed;
                detects &= (detectsByLatch & port) == 0;
                UpdateDetect(sensed);
                break;
            case DetectMode:
                detectsByLatch = (value & 1) != 0 ? detectsByLatch | port : detectsByLatch & ~port;
                UpdateDetect(sensed);
                break;
            case >= FirstConfig and <= LastConfig:
                Configure(first + (int)(register - FirstConfig) / 4, value);
                if ((HighDrives >> (int)(value >> 8 & 7) & 1) != 0)
                {
                    NoticeHarmless(offset);
                }
                break;
            case In:
                break;
            default:
                base.Write(offset, value);
                break;
        }
    }

    private static (int FirstPin, uint Register) Split(uint offset) =>
        offset >= SecondPort + Out ? (PortPins, offset - SecondPort) : (0, offset);

    // A register is followed by one that sets its bits, and one that clears them.
    private static ulong Changed(ulong mask, uint behind, ulong port, ulong bits) =>
        behind == 0 ? mask & ~port | bits : behind == 4 ? mask | bits : mask & ~bits;

    private static ulong With(ulong mask, int pin, bool isSet) =>
        isSet ? mask | 1UL << pin : mask & ~(1UL << pin);

    private void Apply(ulong nextDriven, ulong nextOutputs)
    {
        var changed = driven ^ nextDriven | outputs ^ nextOutputs;
        if (changed == 0)
        {
            Node.Spins.Sets();
        }
        driven = nextDriven;
        for (var pin = 0; pin < configs.Length; pin++)
        {
            if ((changed >> pin & 1) != 0)
            {
                Configure(pin, configs[pin] & ~Output | (uint)(nextOutputs >> pin) & Output);
            }
        }
    }

    private void Configure(int pin, uint config)
    {
        configs[pin] = config;
        outputs = With(outputs, pin, (config & Output) != 0);
        if (pin < Pins)
        {
            pins[pin].SetFromChip((lent[pin] ?? gpiote.LevelOf(pin)) is { } isHigh
                ? DriveOf(config | Output, isHigh)
                : DriveOf(config, isHigh: (driven >> pin & 1) != 0));
            Observe(pin);
            if (waves[pin] != null)
            {
                FollowWaves();
            }
        }
    }

    private ulong PresentInputs()
    {
        var present = inputs;
        for (var rest = modulated; rest != 0; rest &= rest - 1)
        {
            var pin = BitOperations.TrailingZeroCount(rest);
            present = With(present, pin, (configs[pin] & Disconnected) == 0 && waves[pin]!.IsHigh);
        }
        return present;
    }

    // An edge costs an alarm only where it can raise an event.
    private void FollowWaves()
    {
        var nextNs = Protocol.NeverNs;
        for (var rest = modulated; rest != 0; rest &= rest - 1)
        {
            var pin = BitOperations.TrailingZeroCount(rest);
            if ((configs[pin] & Sense) != 0 || gpiote.Watches(pin))
            {
                Observe(pin);
                nextNs = Math.Min(nextNs, waves[pin]?.NextEdgeNs ?? Protocol.NeverNs);
            }
        }
        edge.Set(nextNs);
    }

    // DRIVE's values 4 and 5 leave a low pin open, and 6 and 7 a high one.
    private static Drive DriveOf(uint config, bool isHigh) => (config & Pull) switch
    {
        _ when (config & Output) != 0 && (config >> 9 & 3) != (isHigh ? 3 : 2) =>
            isHigh ? Drive.High : Drive.Low,
        PullDown => Drive.PullDown,
        PullUp => Drive.PullUp,
        _ => Drive.None,
    };

    // A pin that floats reads as low, but is never sensed.
    private void Observe(int pin)
    {
        var (wire, config, wasHigh) = (pins[pin], configs[pin], (highs >> pin & 1) != 0);
        var (isHigh, isLow) = waves[pin]?.IsHigh is { } level ? (level, !level) : (wire.IsHigh, wire.IsLow);
        var sense = config & (Sense | Disconnected);
        highs = With(highs, pin, isHigh);
        inputs = With(inputs, pin, isHigh && (config & Disconnected) == 0);
        sensed = With(sensed, pin, sense == SenseHigh ? isHigh : sense == SenseLow && isLow);
        latched |= sensed;
        if (isHigh != wasHigh)
        {
            gpiote.OnEdges((uint)pin, wasHigh ? Gpiote.Falling : Gpiote.Rising);
        }
        UpdateDetect(sensed);
    }

    private void UpdateDetect(ulong met)
    {
        var did = detects;
        detects = (met | latched & detectsByLatch) != 0;
        if (detects && !did)
        {
            gpiote.Detect();
            wakeUp?.Set(Math.Min(wakeUp.AtNs, Node.NowNs + WakeUpNs));
        }
    }
}

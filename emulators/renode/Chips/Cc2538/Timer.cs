using System;
using Testbed.Core;
using Testbed.Hardware;
using Testbed.Wire;

namespace Testbed.Chips.Cc2538;

/// <summary>A general-purpose timer: one of 32 bits or two of 16, one-shot, periodic or PWM.</summary>
public sealed class Timer : Peripheral
{
    // Where half A has a register, half B has the next one, or the next byte of the same one.
    private const uint Config = 0x00, Mode = 0x04, Control = 0x0C, Mask = 0x18, Flags = 0x1C, Masked = 0x20;
    private const uint Clear = 0x24, Interval = 0x28, Match = 0x30, Prescale = 0x38, PrescaleMatch = 0x40;
    private const uint Value = 0x48, FreeValue = 0x50;
    private const uint Split = 4, OneShot = 1, Periodic = 2, CountsUp = 1 << 4, MatchEnabled = 1 << 5;
    private const uint Pwm = 1 << 3, TriggerOrSnapshot = 0xC0, LateLoads = 0x500, PwmInterrupts = 1 << 9;
    private const uint TriggersAdc = 1 << 5, InvertsPwm = 1 << 6, TimedOut = 1;
    private const uint MatchedA = 1 << 4, MatchedB = 1 << 11; // not a byte apart, unlike the other flags

    private readonly Half[] halves;
    private readonly Pads pads;
    private readonly SystemControl system;
    private readonly uint number, firstSignal;
    private bool hadInterrupts;

    public Timer(Slot slot, uint number) : base(slot)
    {
        (pads, firstSignal) = (Die.Find<Pads>(), Pads.FirstTimerOutput + 2 * number);
        (system, this.number) = (Die.Find<SystemControl>(), number);
        system.TimerGatesChanged += OnGatesChanged;
        Keep(Config, Control);
        Keep(Mask);
        Keep(Interval, PrescaleMatch + 4);
        (this[Interval], this[Interval + 4], this[Match], this[Match + 4]) = (~0u, 0xFFFF, ~0u, 0xFFFF);
        halves = [new Half(this, 0), new Half(this, 1)];
    }

    public override uint Read(uint offset) => offset switch
    {
        Flags => this[Flags],
        Masked => this[Flags] & this[Mask],
        Clear => 0,
        >= Value and <= FreeValue + 4 => halves[offset / 4 % 2].Count(),
        _ => base.Read(offset),
    };

    public override void Write(uint offset, uint value)
    {
        foreach (var half in halves)
        {
            half.CatchUp();
        }
        switch (offset)
        {
            case Clear:
                this[Flags] &= ~value;
                break;
            case Mask when value != 0 && !hadInterrupts:
                (this[Mask], hadInterrupts) = (value, true);
                system.FellAsleep += OnSleep;
                break;
            case FreeValue or FreeValue + 4:
                halves[offset / 4 % 2].SetCount(value);
                break;
            case Interval or Interval + 4:
                this[offset] = value;
                halves[offset / 4 % 2].OnNewInterval();
                break;
            default:
                base.Write(offset, value);
                break;
        }
        foreach (var half in halves)
        {
            half.Schedule();
        }
    }

    private void OnSleep()
    {
        if (this[Mask] != 0 && Array.Exists(halves, half => half.IsEnabled))
        {
            system.NoticeIfTimerIsGatedInSleep(number);
        }
    }

    private void OnGatesChanged()
    {
        foreach (var half in halves)
        {
            half.CatchUp();
            half.Schedule();
        }
    }

    /// <summary>Its position runs from 0 to `Limit`, whichever way the count goes.</summary>
    private sealed class Half
    {
        private readonly Timer timer;
        private readonly uint side;
        private readonly Oscillator clock;
        private readonly Alarm alarm;
        private ulong basePosition, baseCycles;
        private bool wasRunning;

        public Half(Timer timer, uint side)
        {
            (this.timer, this.side, clock) = (timer, side, timer.system.CoreClock);
            alarm = timer.Node.NewAlarm(OnEvent);
            clock.FrequencyChanged += SetAlarm;
        }

        public bool IsEnabled =>
            timer.IsSet(Control, 1u << Shift) && (IsSplit || side == 0) && !timer.system.Stops(timer.number);

        private int Shift => 8 * (int)side;
        private bool IsSplit => timer[Config] == Split;
        private bool GoesUp => (Own(Mode) & CountsUp) != 0;
        private bool IsPwm => IsSplit && (Own(Mode) & (Pwm | CountsUp | 7)) == (Pwm | Periodic);
        private bool IsExtended => GoesUp || IsPwm;

        // The prescaler divides a count that goes down, and extends one that goes up or makes a PWM.
        private ulong TickCycles => IsSplit && !IsExtended ? (Own(Prescale) & 0xFF) + 1 : 1;
        private ulong Limit => Wide(Interval, Prescale);
        private ulong MatchPosition =>
            GoesUp ? Wide(Match, PrescaleMatch) : Limit - Wide(Match, PrescaleMatch);
        private ulong Position => basePosition + (wasRunning ? (clock.Ticks - baseCycles) / TickCycles : 0);

        private ulong NextEventPosition =>
            (Own(Mode) & MatchEnabled) != 0 && MatchPosition > basePosition && MatchPosition <= Limit
                ? MatchPosition
                : Math.Max(Limit, basePosition) + 1;

        public uint Count()
        {
            var position = Position;
            timer.Node.Spins.Steady(wasRunning ? clock.TimeOf(CyclesAt(position + 1)) : Protocol.NeverNs);
            position = IsPwm ? position % (Limit + 1) : Math.Min(position, Limit);
            return (uint)(GoesUp ? position : Limit - position);
        }

        public void SetCount(uint count) =>
            (basePosition, baseCycles) = (GoesUp ? count : Limit - Math.Min(count, Limit), clock.Ticks);

        public void OnNewInterval()
        {
            if (!GoesUp)
            {
                (basePosition, baseCycles) = (0, clock.Ticks);
            }
        }

        public void CatchUp()
        {
            alarm.FireIfDue(timer.Node.NowNs);
            MoveTo(Position);
        }

        public void Schedule()
        {
            if (IsEnabled && !wasRunning)
            {
                baseCycles = clock.Ticks;
                var isPlain = IsPwm ? (Own(Mode) & (TriggerOrSnapshot | PwmInterrupts)) == 0
                    : (Own(Mode) & (Pwm | TriggerOrSnapshot | LateLoads | 3)) is OneShot or Periodic;
                timer.NoticeUnless(isPlain && timer[Config] is 0 or Split, Mode + 4 * side);
                timer.NoticeUnless(!timer.IsSet(Control, TriggersAdc << Shift), Control);
            }
            wasRunning = IsEnabled;
            SetAlarm();
            timer.pads.SetSignal(timer.firstSignal + side, IsPwm && IsEnabled ? HighShare() : null);
            var isFlagged = timer.IsSet(Flags, timer[Mask] & 0xFFu << Shift);
            timer.Node.Interrupts.SetLine(timer.Interrupts[side], isFlagged);
        }

        // The output rises when the count is loaded, and falls when it has come down to the match.
        private double HighShare()
        {
            var match = Wide(Match, PrescaleMatch);
            var share = match > Limit ? 1 : (double)(Limit - match) / (Limit + 1);
            return timer.IsSet(Control, InvertsPwm << Shift) ? 1 - share : share;
        }

        private uint Own(uint register) => timer[register + 4 * side];

        private ulong Wide(uint register, uint extension) => !IsSplit
            ? Own(register)
            : Own(register) & 0xFFFF | (IsExtended ? (Own(extension) & 0xFF) << 16 : 0);

        private ulong CyclesAt(ulong position) => baseCycles + (position - basePosition) * TickCycles;
        private void MoveTo(ulong position) => (baseCycles, basePosition) = (CyclesAt(position), position);

        private void SetAlarm() =>
            alarm.Set(wasRunning && !IsPwm ? clock.TimeOf(CyclesAt(NextEventPosition)) : Protocol.NeverNs);

        private void OnEvent()
        {
            MoveTo(NextEventPosition);
            if (basePosition > Limit)
            {
                basePosition = 0;
                timer[Flags] |= TimedOut << Shift;
                timer[Control] &= ~Bit((Own(Mode) & 3) == OneShot, 1u << Shift);
            }
            var matches = (Own(Mode) & MatchEnabled) != 0 && basePosition == MatchPosition;
            timer[Flags] |= Bit(matches, side == 0 ? MatchedA : MatchedB);
            Schedule();
        }
    }
}

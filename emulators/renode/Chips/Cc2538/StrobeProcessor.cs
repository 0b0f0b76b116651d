using System;
using Testbed.Core;
using Testbed.Hardware;
using Testbed.Wire;
using static Testbed.Chips.Cc2538.RadioBit;
using static Testbed.Chips.Cc2538.RadioRegister;

namespace Testbed.Chips.Cc2538;

/// <summary>
/// The command strobe processor (CSP), which runs a program of 24 bytes beside the core. It runs only in
/// alarms, where the air is known up to the present.
/// </summary>
public sealed class StrobeProcessor : Peripheral
{
    public const uint First = 0x700, Last = 0x794;

    private const uint Program = 0x700, Control = 0x780, Status = 0x784;
    private const uint X = 0x788, Y = 0x78C, Z = 0x790, T = 0x794;
    private const uint ProgramBytes = 24, Running = 0x20, NeverTimesOut = 0xFF;

    // Each of these begins a range of instructions, whose low bits are the operand. SKIP begins at 0.
    private const uint WaitW = 0x80, Repeat = 0xA0, Increment = 0xC0, Decrement = 0xC3, IncrementYUpTo = 0xC8;
    private const uint StoredStrobe = 0xD0, ImmediateStrobe = 0xE0;

    private const uint WaitEvent1 = 0xB8, WaitEvent2 = 0xB9, Interrupt = 0xBA, Label = 0xBB, WaitX = 0xBC;
    private const uint RandomX = 0xBD, SetCompare1 = 0xBE, NoOperation = 0xD0, Negated = 8;

    // An instruction is assumed to take one cycle of 32 MHz. Those of one microsecond run together.
    private const int BurstInstructions = 32;
    private const ulong BurstNs = 1000;

    private readonly Transceiver transceiver;
    private readonly RadioFlags flags;
    private readonly MacTimer timer;
    private readonly RandomGenerator random;
    private readonly Alarm burst, overflow, timerEvent;
    private uint next, written, overflowsLeft;
    private uint? label;
    private Activity activity;

    public StrobeProcessor(Slot slot, Transceiver transceiver, RadioFlags flags, MacTimer timer) : base(slot)
    {
        (this.transceiver, this.flags, this.timer) = (transceiver, flags, timer);
        random = Die.Find<Adc>().Generator;
        Show(Program, Program + 4 * (ProgramBytes - 1));
        Keep(Control);
        Keep(X, T);
        this[T] = NeverTimesOut;
        burst = Node.NewAlarm(RunBurst);
        overflow = Node.NewAlarm(OnOverflow);
        timerEvent = Node.NewAlarm(EndWait);
        Clear();
        transceiver.SignalsChanged += LookAgain;
        timer.Changed += WatchTimer;
    }

    private enum Activity
    {
        Stopped,
        Working,
        AwaitsCondition,
        AwaitsOverflows,
        AwaitsX,
        AwaitsEvent
    }

    private enum Condition
    {
        ChannelClear,
        Sfd,
        CoreControl,
        LastInstruction,
        XIsZero,
        YIsZero,
        ZIsZero,
        RssiValid
    }

    /// <summary>What RFST reads as.</summary>
    public uint Instruction => this[Program + 4 * next];

    public override uint Read(uint offset) =>
        offset == Status ? next | Bit(activity != Activity.Stopped, Running) : base.Read(offset);

    public override void Write(uint offset, uint value)
    {
        if (offset != Status)
        {
            base.Write(offset, offset == Control ? value & 1 : value);
        }
        if (activity == Activity.AwaitsX && this[X] == 0)
        {
            EndWait();
        }
        LookAgain();
        WatchTimer();
    }

    /// <summary>A byte written to RFST: an immediate strobe, or the program's next instruction.</summary>
    public void Take(uint instruction)
    {
        if (instruction >= ImmediateStrobe)
        {
            Obey((Strobe)instruction);
        }
        else
        {
            this[Program + 4 * written] = instruction;
            written = Math.Min(written + 1, ProgramBytes - 1);
        }
    }

    private void Obey(Strobe strobe)
    {
        switch (strobe)
        {
            case Strobe.Nothing:
                break;
            case Strobe.Start:
                next = 0;
                Become(Activity.Working);
                break;
            case Strobe.Stop:
                Stop();
                break;
            case Strobe.Clear:
                Clear();
                break;
            default:
                transceiver.Obey(strobe);
                break;
        }
    }

    private void Stop()
    {
        (next, written, label) = (0, 0, null);
        Become(Activity.Stopped);
        flags.Raise(RfIrqF1, ProgramStopped);
    }

    private void Clear()
    {
        for (var place = 0u; place < ProgramBytes; place++)
        {
            this[Program + 4 * place] = NoOperation;
        }
        (next, written, label) = (0, 0, null);
        Become(Activity.Stopped);
    }

    private void Become(Activity now)
    {
        activity = now;
        burst.Set(now == Activity.Working ? Node.NowNs : Protocol.NeverNs);
        WatchTimer();
    }

    private void LookAgain()
    {
        if (activity == Activity.AwaitsCondition)
        {
            burst.Set(Math.Min(burst.AtNs, Node.NowNs));
        }
    }

    private void WatchTimer()
    {
        var countsOverflows = activity is Activity.AwaitsOverflows or Activity.AwaitsX ||
                              (activity != Activity.Stopped && this[T] != NeverTimesOut);
        Watch(overflow, countsOverflows ? MacTimer.Overflow : null);
        Watch(timerEvent, activity == Activity.AwaitsEvent ? timer.SourceOf(Instruction - WaitEvent1) : null);
    }

    // The core may have run a little past an event whose alarm is still to fire.
    private void Watch(Alarm alarm, int? source)
    {
        if (source == null)
        {
            alarm.Cancel();
        }
        else if (alarm.AtNs > Node.NowNs)
        {
            alarm.Set(timer.TimeOfNext(source.Value));
        }
    }

    private void OnOverflow()
    {
        if (this[T] != NeverTimesOut && (this[T] == 0 || --this[T] == 0))
        {
            Stop();
        }
        else if (activity == Activity.AwaitsX ? --this[X] == 0
                                              : activity == Activity.AwaitsOverflows && --overflowsLeft == 0)
        {
            EndWait();
        }
        WatchTimer();
    }

    private void EndWait()
    {
        flags.Raise(RfIrqF1, WaitEnded);
        Become(Activity.Working);
        GoTo(next + 1);
    }

    private void GoTo(uint place)
    {
        if (place < ProgramBytes)
        {
            next = place;
        }
        else
        {
            Stop();
        }
    }

    private void RunBurst()
    {
        activity = Activity.Working;
        transceiver.CatchUp();
        transceiver.RssiMeter.MeasureNow();
        for (var count = 0; count < BurstInstructions && activity == Activity.Working; count++)
        {
            Execute(Instruction);
        }
        if (activity == Activity.Working)
        {
            burst.Set(Node.NowNs + BurstNs);
        }
    }

    private void Execute(uint instruction)
    {
        switch (instruction)
        {
            case < WaitW when Holds(instruction):
                Skip(instruction >> 4, (Condition)(instruction & 7));
                break;
            case >= WaitW and < Repeat:
                overflowsLeft = instruction == WaitW ? 32 : instruction - WaitW;
                Become(Activity.AwaitsOverflows);
                break;
            case >= Repeat and < Repeat + 16 when Holds(instruction) && label != null:
                GoTo(label.Value);
                break;
            case WaitX when this[X] == 0:
                EndWait();
                break;
            case WaitX:
                Become(Activity.AwaitsX);
                break;
            case WaitEvent1 or WaitEvent2:
                Become(Activity.AwaitsEvent);
                break;
            case >= StoredStrobe:
                var strobe = (Strobe)(instruction - StoredStrobe + ImmediateStrobe);
                Obey(strobe);
                if (strobe is not (Strobe.Start or Strobe.Stop))
                {
                    GoTo(next + 1);
                }
                break;
            default:
                Compute(instruction);
                GoTo(next + 1);
                break;
        }
    }

    private void Skip(uint count, Condition condition)
    {
        if (count > 0)
        {
            GoTo(next + 1 + count);
            return;
        }
        Become(Activity.AwaitsCondition);
        if (condition == Condition.ChannelClear) // the only one that changes without a word
        {
            burst.Set(Node.NowNs + RssiMeter.UpdateNs);
        }
    }

    private void Compute(uint instruction)
    {
        switch (instruction)
        {
            case < WaitW or (>= Repeat and < Repeat + 16): // a jump that is not taken
                break;
            case Interrupt:
                flags.Raise(RfIrqF1, ProgramInterrupt);
                break;
            case Label:
                label = Math.Min(next + 1, ProgramBytes - 1);
                break;
            case RandomX:
                this[X] = random.Draw() & (this[Y] is > 0 and < 8 ? (1u << (int)this[Y]) - 1 : 0xFF);
                break;
            case SetCompare1:
                timer.CompareWithPresentCount();
                break;
            case >= Increment and < Decrement + 3:
                ref var counter = ref this[X + 4 * ((instruction - Increment) % 3)];
                counter = (instruction < Decrement ? counter + 1 : counter - 1) & 0xFF;
                break;
            case >= IncrementYUpTo:
                this[Y] = Math.Min(this[Y] + 1, instruction - IncrementYUpTo);
                break;
            default:
                NoticeUnmodelled(RfSt);
                break;
        }
    }

    private bool Holds(uint instruction) =>
        IsTrue((Condition)(instruction & 7)) == ((instruction & Negated) == 0);

    private bool IsTrue(Condition condition) => condition switch
    {
        Condition.ChannelClear => transceiver.IsChannelClear(),
        Condition.Sfd => transceiver.SfdIsHigh,
        Condition.CoreControl => IsSet(Control, 1),
        Condition.LastInstruction => next == ProgramBytes - 1,
        Condition.XIsZero => this[X] == 0,
        Condition.YIsZero => this[Y] == 0,
        Condition.ZIsZero => this[Z] == 0,
        _ => transceiver.RssiMeter.IsValid,
    };
}

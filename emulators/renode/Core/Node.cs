using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using Testbed.Wire;

namespace Testbed;

/// <summary>
/// One board in simulated time. Its events are alarms, and slices of the core's work. A slice lasts at most
/// the lookahead and is cut only by the node's own alarms, so a run does not depend on when the air steps in.
/// </summary>
public sealed class Node
{
    private readonly Host host;
    private readonly int number;
    private readonly bool isWired;
    private readonly IChip chip;
    private readonly AlarmList alarms;
    private readonly PriorityQueue<Action, (ulong TimeNs, long Order)> inputs = new();
    private readonly Alarm inputAlarm;
    private readonly ulong ownInstructionSixteenthsNs;
    private long inputCount;

    private bool powered, faulted, awake, executing, resetRequested;
    private ulong eventNs, sliceEndNs;

    // While awake, the core's time follows from the instructions run since a base time, which stalls move.
    private ulong baseNs, baseInstructions, instructionSixteenthsNs, nextStallNs;
    private ulong wokeNs, coreNs, busyNs;

    public Node(Host host, int number, AddNode settings, byte[] flash)
    {
        this.host = host;
        this.number = number;
        isWired = settings.IsWired;
        alarms = new AlarmList(CutSlice);
        inputAlarm = NewAlarm(TakeInput);
        Loads = new LoadMeter(() => executing ? CoreTimeNs() : eventNs);
        Antenna = new Antenna(host, this);
        Core = new RenodeCore(this, settings.Chip == ChipModel.Cc2538 ? "cortex-m3" : "cortex-m4f");
        Spins = new SpinShortcut(this, Core.State);
        Hangs = new HangWatch(this, settings.BusyLimitNs, settings.MustSleep);
        Notices = new Notices(this);
        chip = settings.Chip switch {
            ChipModel.Nrf52840 => new Nrf52840.Chip(this, settings, flash),
            ChipModel.Cc2538 => new Cc2538.Chip(this, settings, flash),
            _ => throw new SwitchExpressionException(settings.Chip),
        };
        ownInstructionSixteenthsNs = settings.InstructionSixteenthsNs;
        Bus = new Bus(this, chip);
        Interrupts = new InterruptController(this, chip);
    }

    public int QueuePlace;
    public RenodeCore Core { get; }
    public Antenna Antenna { get; }
    public LoadMeter Loads { get; }
    public Bus Bus { get; }
    public SpinShortcut Spins { get; }
    public HangWatch Hangs { get; }
    public Notices Notices { get; }
    public InterruptController Interrupts { get; private set; }

    public Debugger? Debugger { get; private set; }

    public ulong SliceStartNs { get; private set; }

    public ulong NowNs
    {
        get {
            Spins.WasTimeRead = true;
            return executing ? CoreTimeNs() : eventNs;
        }
    }

    public ulong NextNs =>
        faulted ? Protocol.NeverNs : Math.Min(alarms.NextNs, awake ? coreNs : Protocol.NeverNs);

    public Alarm NewAlarm(Action action) => new(alarms, action);

    public void Send<T>(in T message, ReadOnlySpan<byte> tail = default)
        where T : unmanaged, IMessage => host.Link.Send(number, NowNs, message, tail);

    public void Print(ReadOnlySpan<byte> bytes)
    {
        Send(new ConsoleOutput(), bytes);
        host.StopBefore(isWired ? NowNs + 1 : Protocol.NeverNs);
    }

    public CpuTime Sample(ulong atNs, bool countsRam)
    {
        Core.Profile?.Save(atNs);
        Notices.Report();
        return new((ushort)number, busyNs - BusyAfter(atNs), Core.Pc, countsRam ? chip.WrittenRamBytes() : 0);
    }

    public void Step()
    {
        if (awake && coreNs < alarms.NextNs)
        {
            RunSlice();
        }
        else
        {
            eventNs = alarms.NextNs;
            alarms.First!.Fire();
        }
    }

    public void Receive(Kind kind, ulong timeNs, ReadOnlySpan<byte> body)
    {
        switch (kind)
        {
        case Kind.FrameStart when!powered: // the frame began in the instant in which the power went
            break;
        case Kind.FrameStart:
            chip.Radio.OnFrameStart(timeNs, Link.Read<FrameStart>(body, out var psdu).RssiDbm, psdu);
            break;
        case Kind.FrameEnd:
            chip.Radio.OnFrameEnd(Link.Read<FrameEnd>(body, out _).Intact);
            break;
        case Kind.Measured:
            chip.Radio.OnMeasured(Link.Read<Measured>(body, out _));
            break;
        case Kind.EnergyChanged:
            Antenna.Energy.Add(timeNs, Link.Read<EnergyChanged>(body, out _).Milliwatts);
            break;
        case Kind.AddMemory:
            var memory = Link.Read<AddMemory>(body, out _);
            Core.AddMemory(memory.Start, memory.SizeBytes);
            break;
        case Kind.FixRegister:
            var register = Link.Read<FixRegister>(body, out _);
            Bus.Fix(register.Address, register.Value);
            break;
        case Kind.Peek:
            var peek = Link.Read<Peek>(body, out _);
            Send(new Peeked(), Core.Memory(peek.Address, peek.Count));
            host.SayIdle();
            break;
        case Kind.SetTrap or Kind.Halt or Kind.Poke or Kind.SetRegister:
            Spins.IsOn = false;
            (Debugger ??= new Debugger(host, this)).Receive(kind, body);
            break;
        default:
            inputs.Enqueue(Input(kind, body.ToArray()), (timeNs, inputCount++));
            AwaitInput();
            break;
        }
    }

    public void Wake()
    {
        if (!awake && powered)
        {
            awake = true;
            baseNs = wokeNs = coreNs = Math.Max(coreNs, eventNs);
            baseInstructions = Core.State.Instructions;
            Hangs.OnWake(wokeNs);
            Loads.Set(Load.Cpu, true);
            chip.OnWake();
        }
    }

    /// <summary>Holds the core, but not its peripherals, from the end of the block that it is in.</summary>
    public void Stall(ulong durationNs)
    {
        nextStallNs += durationNs;
        EndSlice();
    }

    public void StallForInstructions(ulong count) => Stall(count * instructionSixteenthsNs / 16);

    /// <summary>At the end of the block that the core is in.</summary>
    public void EndSlice() => CutSlice(0);

    public void RequestReset()
    {
        Hangs.OnOwnReset(NowNs);
        resetRequested = true;
        EndSlice();
    }

    public void Fail(FaultCause cause, uint detail)
    {
        if (!faulted)
        {
            faulted = true;
            Send(new Fault(cause, detail, Core.Pc, Core.Lr));
            host.StopBefore(NowNs);
            EndSlice();
        }
    }

    public void Notice(NoticeCause cause, uint address)
    {
        Notices.Add(cause, address, 1);
        Spins.OnNotice(cause, address);
    }

    /// <summary>A node that waits on what is not modelled would only come to wait there again.</summary>
    public void ResetByWatchdog(ulong periodNs)
    {
        if (Hangs.AwaitedFor(periodNs / 2) is not 0 and var register)
        {
            Fail(FaultCause.Watchdog, register);
            return;
        }
        Notice(NoticeCause.WatchdogReset, 0);
        Boot(ResetCause.Watchdog);
    }

    public void DivideCoreClock(uint divisor)
    {
        var sixteenthsNs = divisor * (ownInstructionSixteenthsNs != 0 ? ownInstructionSixteenthsNs
                                                                      : chip.InstructionSixteenthsNs);
        if (sixteenthsNs != instructionSixteenthsNs)
        {
            (baseNs, baseInstructions) = (CoreTimeNs(), Core.State.Instructions);
            instructionSixteenthsNs = sixteenthsNs;
            EndSlice();
        }
    }

    /// <summary>How many more the core can start before that time.</summary>
    public ulong InstructionsBefore(ulong timeNs)
    {
        var untilNs = Math.Min(timeNs, sliceEndNs);
        var nowNs = CoreTimeNs() + 1; // which is rounded down
        return untilNs > nowNs ? (untilNs - nowNs) * 16 / instructionSixteenthsNs : 0;
    }

    private ulong CoreTimeNs() => baseNs +
                                  (Core.State.Instructions - baseInstructions) * instructionSixteenthsNs / 16;

    private ulong BusyAfter(ulong atNs) => coreNs > atNs? coreNs - atNs : 0;

    private void CutSlice(ulong atNs)
    {
        if (executing && atNs < sliceEndNs)
        {
            sliceEndNs = atNs;
            Core.RequestReturn();
        }
    }

    private void RunSlice()
    {
        var startNs = SliceStartNs = coreNs;
        Hangs.BeginSlice(startNs);
        sliceEndNs = Math.Min(startNs + Protocol.LookaheadNs, alarms.NextNs);
        executing = true;
        while (awake && coreNs < sliceEndNs)
        {
            var instructionNs = instructionSixteenthsNs;
            Spins.Disturb(); // alarms and the air have had their turn
            var stop = Core.Execute(((sliceEndNs - coreNs) * 16 + instructionNs - 1) / instructionNs);
            Debugger?.LeaveCore();
            baseNs += nextStallNs;
            nextStallNs = 0;
            coreNs = CoreTimeNs();
            OnStop(stop);
        }
        executing = false;
        eventNs = coreNs;
        busyNs += coreNs - startNs;
        if (resetRequested)
        {
            resetRequested = false;
            NewAlarm(() => Boot(ResetCause.Software)).Set(coreNs);
        }
        else if (awake)
        {
            Hangs.Judge(wokeNs, coreNs);
        }
    }

    private void OnStop(CoreStop stop)
    {
        if (stop == CoreStop.Asleep)
        {
            awake = false;
            Loads.Set(Load.Cpu, false);
            chip.OnSleep();
        }
        else if (stop == CoreStop.Looping)
        {
            baseNs += sliceEndNs - coreNs; // busy, but only an interrupt can change anything
            coreNs = sliceEndNs;
        }
        else if (stop == CoreStop.Aborted)
        {
            Fail(FaultCause.Aborted, 0);
        }
    }

    private Action Input(Kind kind, byte[] body) => kind switch {
        Kind.PowerOn => PowerOn,
        Kind.PowerOff => WhenPowered(PowerOff),
        Kind.Reset => WhenPowered(PressReset),
        Kind.ConsoleInput => WhenPowered(() => chip.TypeOnConsole(body)),
        _ => throw new SwitchExpressionException(kind),
    };

    private Action WhenPowered(Action action) => () =>
    {
        if (powered)
        {
            action();
        }
    };

    private void AwaitInput() => inputAlarm.Set(inputs.TryPeek(out _, out var due) ? due.TimeNs
                                                                                   : Protocol.NeverNs);

    private void TakeInput()
    {
        inputs.Dequeue()();
        AwaitInput();
    }

    private void PowerOn()
    {
        if (!powered)
        {
            Send(new PowerOn());
            Boot(ResetCause.PowerOn);
        }
    }

    private void PowerOff()
    {
        Send(new PowerOff());
        Stop();
    }

    private void PressReset()
    {
        Send(new Reset());
        Boot(ResetCause.Pin);
    }

    private void Stop()
    {
        powered = awake = false;
        busyNs -= BusyAfter(eventNs);
        coreNs = eventNs;
        alarms.Clear();
        AwaitInput();
        Antenna.Tune(RadioMode.Off, 0);
        Loads.SetAllOff();
    }

    private void Boot(ResetCause cause)
    {
        Stop();
        Loads.Set(Load.Powered, true);
        Interrupts = new InterruptController(this, chip);
        DivideCoreClock(1);
        chip.Reset(cause);
        Bus.Reset();
        Hangs.Reset();
        if (!Core.Reset(chip.VectorTable))
        {
            Fail(FaultCause.NoVectorTable, 0);
        }
        powered = true;
        Wake();
    }
}

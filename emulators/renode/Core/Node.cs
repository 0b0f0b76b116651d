using System;
using Testbed.Wire;

namespace Testbed.Core;

/// <summary>A core with its NVIC, as it boots, works and sleeps. A chip's models stand on it.</summary>
public sealed class Node : ICoreWiring
{
    private readonly int number;
    private readonly ulong instructionSixteenthsNs;
    private readonly Notices notices;
    private readonly HangWatch hangs;
    private readonly FaultWatch faults;
    private readonly Parking parking;
    private readonly BlockProfile? profile = BlockProfile.IfWanted();
    private IChip chip = null!;
    private Bus bus = null!;
    private Debugger? debugger;

    public Node(Link link, int number, AddNode settings, CoreModel model)
    {
        (this.number, instructionSixteenthsNs) = (number, settings.InstructionSixteenthsNs);
        Core = new RenodeCore(this, model.RenodeName);
        Time = new NodeTime(Core);
        Reporter = new Reporter(link, number, Time, Core);
        Loads = new LoadMeter(link, number, Time);
        notices = new Notices(Reporter, Core);
        Spins = new SpinShortcut(Time, Core, notices) { MayPoll = !settings.MustSleep };
        Spins.IsOn &= profile == null;
        Interrupts = new InterruptController(Core, model, Spins, notices, Wake, RequestReset);
        faults = new FaultWatch(Core, Time, Interrupts, Reporter, settings);
        Core.Exceptions = new ExceptionUnit(Core, this, Interrupts, faults);
        Inputs = new ProbeInputs(Core.State, Time.Memory);
        hangs = new HangWatch(Core, Interrupts, Reporter, Inputs, settings.BusyLimitNs, settings.MustSleep);
        parking = new Parking(Core.State, Time, Spins, hangs, notices);
        Slices = new Slices(Core, Time, Spins, hangs, parking, Reporter);
        Slices.Woke += OnWake;
        Slices.FellAsleep += OnSleep;
        Slices.Aborted += () => Fail(FaultCause.Aborted, 0);
    }

    /// <summary>At a loss of power and before every boot, when all alarms have been cancelled.</summary>
    public event Action? Stopped;

    public RenodeCore Core { get; }
    public NodeTime Time { get; }
    public Reporter Reporter { get; }
    public LoadMeter Loads { get; }
    public SpinShortcut Spins { get; }
    public Slices Slices { get; }
    public InterruptController Interrupts { get; }
    public ProbeInputs Inputs { get; }
    public bool IsPowered { get; private set; }

    /// <summary>Whether the pins stay as they are through the latest stop.</summary>
    public bool KeepsPins { get; private set; }

    public ulong NowNs => Time.NowNs;

    public ulong NextNs => Reporter.HasFailed ? Protocol.NeverNs : Slices.NextNs;

    bool ICoreWiring.SleepsOnExit => Interrupts.SleepsOnExit;

    /// <summary>A chip is built on its node, so it comes second.</summary>
    public void Attach(IChip built) =>
        (chip, bus) = (built, new Bus(built, Interrupts, Spins, hangs, notices));

    public Alarm NewAlarm(Action action) => Time.NewAlarm(action);
    public void Notice(NoticeCause cause, uint address) => notices.Add(cause, address);
    public void Fail(FaultCause cause, uint detail) => Reporter.Fail(cause, detail);
    public void FixRegister(uint address, uint value) => bus.Fix(address, value);
    public void WatchTracePorts(Action<uint> onWrite) => bus.OnTracePort = onWrite;
    public void DivideCoreClock(uint divisor) => Time.SetInstructionTime(divisor * instructionSixteenthsNs);

    /// <summary>A bus fault if the access is the core's own. Any other ends the run.</summary>
    public void BusError(uint address)
    {
        if (!Core.RefuseAccess(address))
        {
            Fail(FaultCause.BadAddress, address);
        }
    }

    /// <summary>`awaitResume` serves the controller until it lets a halted node go on.</summary>
    public Debugger AttachDebugger(Func<Resume> awaitResume)
    {
        Spins.IsOn = false;
        Spins.Disturb();
        return debugger ??= new Debugger(awaitResume, Core, Interrupts, Reporter);
    }

    public CpuTime Sample(ulong atNs, uint writtenRamBytes)
    {
        profile?.Save(atNs);
        notices.Report();
        Slices.Lead.SaveCount(number);
        parking.SaveCounts(number, Time.BusyNsUntil(atNs));
        return new((ushort)number, Time.BusyNsUntil(atNs), Core.Pc, writtenRamBytes);
    }

    public void Stop(bool keepsPins = false)
    {
        (IsPowered, KeepsPins) = (false, keepsPins);
        Slices.Stop();
        Stopped?.Invoke();
        Loads.SetAllOff();
    }

    public void Boot(ResetCause cause)
    {
        faults.OnBoot(cause);
        if (cause is not (ResetCause.PowerOn or ResetCause.Pin or ResetCause.SystemOff))
        {
            Reporter.SendNews(new OwnReset());
        }
        Stop(keepsPins: cause is ResetCause.SystemOff or ResetCause.WakeUp);
        Loads.Set(Load.Powered, true);
        Interrupts.Reset();
        DivideCoreClock(1);
        chip.Reset(cause);
        bus.Reset(new SysTick(Time, chip.CoreClock, Interrupts, Spins));
        hangs.Reset(NowNs);
        if (!Core.Reset(chip.VectorTable, reportsInstructions: profile != null || debugger != null))
        {
            Fail(FaultCause.NoVectorTable, 0);
        }
        Interrupts.Registers.Reset(chip.CoreClock);
        IsPowered = true;
        if (cause == ResetCause.SystemOff)
        {
            hangs.OnOwnReset(NowNs);
            return;
        }
        Wake();
    }

    public void RequestReset()
    {
        hangs.OnOwnReset(NowNs);
        Slices.Sequel = () => Boot(ResetCause.Software);
        Time.EndSlice();
    }

    /// <summary>A node that waits on what is not modelled would only come to wait there again.</summary>
    public void ResetByWatchdog(ulong periodNs)
    {
        if (hangs.AwaitedFor(periodNs / 2) is not 0 and var register)
        {
            Fail(FaultCause.Watchdog, register);
            return;
        }
        Notice(NoticeCause.WatchdogReset, 0);
        Boot(ResetCause.Watchdog);
    }

    uint ICoreWiring.Read(uint address) => bus.Read(address);
    void ICoreWiring.Write(uint address, uint value, uint lanes) => bus.Write(address, value, lanes);
    void ICoreWiring.SetBasePriority(int value) => Interrupts.SetBasePriority(value);

    int ICoreWiring.Acknowledge()
    {
        var exception = Interrupts.Acknowledge();
        Spins.Disturb();
        hangs.OnProgress();
        return exception;
    }

    void ICoreWiring.Complete(int exception)
    {
        Spins.OnExceptionReturn();
        Interrupts.Complete(exception);
    }

    void ICoreWiring.EnterInstruction(uint address)
    {
        profile?.EnterInstruction(address, (uint)Core.HalfWordAt(address));
        debugger?.EnterInstruction(address);
    }

    private void Wake()
    {
        if (IsPowered)
        {
            Slices.Wake();
        }
    }

    private void OnWake()
    {
        Loads.Set(Load.Cpu, true);
        chip.OnWake();
    }

    private void OnSleep()
    {
        Loads.Set(Load.Cpu, false);
        chip.OnSleep();
    }
}

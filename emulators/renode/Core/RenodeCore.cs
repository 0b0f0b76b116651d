using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using Testbed.Wire;

namespace Testbed.Core;

public enum CoreStop
{
    Yielded,
    Asleep,
    Looping,
    Aborted
}

/// <summary>
/// A Cortex-M core, whose instructions Renode's tlib translates. Between two instructions it takes what its
/// `IExceptionUnit` has for it. Nothing that it does depends on how its work is divided into runs.
/// </summary>
public sealed unsafe partial class RenodeCore
{
    private const uint FirstReturnCode = 0xFFFFFF00;
    private const int BranchToItself = 0xE7FE, Wfe = 0xBF20, Wfi = 0xBF30;

    private uint stoppedAt;
    private bool reportsInstructions, isLineMaskable;

    public RenodeCore(ICoreWiring wiring, string model)
    {
        (this.wiring, read, write, Model) = (wiring, wiring.Read, wiring.Write, model);
        translator = Shared;
        handle = Translator.NewCore(translator, GCHandle<RenodeCore>.ToIntPtr(new(this)));
        var state = Translator.CpuOfCore(handle);
        (State, Processor) = (new TlibState(handle, state), new Processor((uint*)state));
    }

    public Processor Processor { get; }
    public uint Lr => Processor.Lr;
    public uint Pc => Processor.Pc;

    public uint Fpscr
    {
        get => Translator.GetFpscr(handle);
        set => Translator.SetFpscr(handle, value);
    }

    /// <summary>False if the vector table leads nowhere.</summary>
    public bool Reset(uint? vectorTable, bool reportsInstructions)
    {
        Translator.ResetCore(handle);
        State.Reset();
        (this.reportsInstructions, settings, stoppedAt) = (reportsInstructions, default, 0);
        Processor.VectorTable = vectorTable ?? 0;
        var vectors = MemoryMarshal.Cast<byte, uint>(Memory(vectorTable ?? 0, 8));
        if (vectorTable == null || vectors.IsEmpty)
        {
            return false;
        }
        (Processor.Sp, Processor.Pc, Processor.Thumb) = (vectors[0] & ~3u, vectors[1] & ~1u, vectors[1] & 1);
        return Processor.Thumb == 1 && !Memory(Pc, 2).IsEmpty;
    }

    public CoreStop Execute(ulong instructions)
    {
        State.BeginRun(instructions);
        if (Processor.IsWaiting && !Wakes())
        {
            return Rest();
        }
        while (true)
        {
            if (State.IsLineHigh)
            {
                Exceptions.TakePending();
            }
            if (Pc >= FirstReturnCode)
            {
                Exceptions.Return();
                Processor.SleepIfReturnedToIt();
            }
            if (State.IsRunOver)
            {
                return CoreStop.Yielded;
            }
            if (Processor.IsWaiting && !Wakes())
            {
                return Rest();
            }
            if (Pc < FirstReturnCode && !RunInstructions())
            {
                return CoreStop.Aborted;
            }
        }
    }

    /// <summary>Between runs. 0 unless the core needs no checks, and a worker is free.</summary>
    public nint BeginLead(int cores, ulong nowNs, ulong instructionSixteenthsNs, ulong most) =>
        settings != default || reportsInstructions || State.IsLineHigh || Processor.IsWaiting
            ? 0
            : Translator.BeginLead(translator, handle, cores, nowNs, instructionSixteenthsNs, most);

    /// <summary>Behind the instruction that the core is in.</summary>
    public void RequestReturn() => State.EndRun();

    /// <summary>While it is high, the core looks for an exception whenever a mask may have gone.</summary>
    public void SetInterruptLine(bool high, bool isMaskable = true)
    {
        (State.IsLineHigh, isLineMaskable) = (high, isMaskable);
        if (high && !IsLineMasked)
        {
            State.Pause();
        }
    }

    public void SendEvent() => Processor.HasEvent = true;
    public void EnableMpu(bool enabled) => Set(Translator.Settings.ChecksMpu, enabled);

    public void EnableFpu(bool enabled)
    {
        Processor.IsFpuOn = enabled;
        State.Pause();
    }

    private bool IsLineMasked => isLineMaskable && Processor.HasPrimask;

    private bool Wakes()
    {
        if (Processor.AwaitsEvent && (Processor.HasEvent || (State.IsLineHigh && !IsLineMasked)))
        {
            Processor.AwaitsEvent = Processor.HasEvent = false;
        }
        Processor.AwaitsInterrupt = Processor.AwaitsInterrupt && !State.IsLineHigh;
        return !Processor.IsWaiting;
    }

    // tlib runs `b .` as if it were WFI, which would hide the commonest way to hang. Behind a real WFI, the
    // first stop is the sleep and the later ones are the loop.
    private CoreStop Rest()
    {
        var isFirstStop = Pc != stoppedAt;
        stoppedAt = Pc;
        var loops = HalfWordAt(Pc) == BranchToItself && !wiring.SleepsOnExit &&
                    !(isFirstStop && HalfWordAt(Pc - 2) is Wfi or Wfe);
        return loops ? CoreStop.Looping : CoreStop.Asleep;
    }

    // False if tlib cannot run one.
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private bool RunInstructions()
    {
        if (Processor.Thumb == 0)
        {
            State.CountAsRun(1);
            Exceptions.Take(new Mishap(Trap.InvalidState, Pc));
            return true;
        }
        if (reportsInstructions)
        {
            wiring.EnterInstruction(Pc);
        }
        var stop = State.Run(settings, isSingle: reportsInstructions);
        if (stop == Translator.Stop.UnknownInstruction)
        {
            return false;
        }
        if (stop != Translator.Stop.Ran || Processor.HasTrapped)
        {
            Exceptions.Take(MishapOf(stop));
        }
        return true;
    }

    private Mishap MishapOf(Translator.Stop stop) => stop switch
    {
        Translator.Stop.Refused => refusal,
        Translator.Stop.Unaligned => new Mishap(Trap.Unaligned, State.UnalignedAddress),
        Translator.Stop.ZeroDivisor => new Mishap(Trap.DivisionByZero),
        _ => Processor.TakeTrap() is var trap && trap == Trap.UndefinedInstruction && LacksCoprocessor()
            ? new Mishap(Trap.NoCoprocessor)
            : new Mishap(trap),
    };

    // ARMv7-M Architecture Reference Manual, A5.3.18. The FPU is coprocessors 10 and 11.
    private bool LacksCoprocessor() =>
        (HalfWordAt(Pc) & 0xEC00) == 0xEC00 && ((HalfWordAt(Pc + 2) >> 9 & 7) != 5 || Processor.Cpacr == 0);
}

using System;
using System.IO;
using System.Linq;
using System.Runtime.CompilerServices;
using Testbed.Core.Loops;
using Testbed.Wire;

namespace Testbed.Core;

/// <summary>
/// Spares a core the rounds of a proven loop. Its node is parked: it has no event before its next alarm or
/// the end of the proof. Then its slices are counted as they would have fallen, and the last few rounds
/// are run, which leaves registers, RAM and peripherals as all of them would.
/// </summary>
public sealed class Parking
{
    private const ulong ShortestNs = 2 * Protocol.LookaheadNs, LongestNs = 100_000_000_000;

    // Instructions to run before the next proof, for each that the last one took on the model.
    private const ulong PauseAfterSuccess = 8, LongestPauseAfterFailure = 4096;

    // One for a count that a peripheral has latched, and one to spare.
    private const int SpareRounds = 2;

    private static readonly ProvenLoop BranchToItself = new(0, Protocol.NeverNs, 0, [], [], 0, []);
    private static readonly string? CountsPath = Environment.GetEnvironmentVariable("TESTBED_SPIN_COUNTS");

    private readonly TlibState core;
    private readonly NodeTime time;
    private readonly SpinShortcut spins;
    private readonly HangWatch hangs;
    private readonly Notices notices;
    private LoopProver? prover;
    private ProvenLoop? proven;
    private Alarm? passed;
    private long provenEpoch;
    private ulong calmUntilNs, skippedNs;

    // Counts of instructions. From `settled` on, every `Length`th begins a round.
    private ulong settled, owed, nextProof, lastInLoop, work;

    public Parking(TlibState core, NodeTime time, SpinShortcut spins, HangWatch hangs, Notices notices) =>
        (this.core, this.time, this.spins, this.hangs, this.notices) = (core, time, spins, hangs, notices);

    public bool IsInLoop
    {
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        get => proven != null && provenEpoch == spins.Trace.Epoch;
    }

    /// <summary>No slice that starts before then does anything but go round.</summary>
    public ulong ParkedUntilNs
    {
        get
        {
            if (!IsInLoop)
            {
                return 0;
            }
            var alarmNs = NextAlarmNs;
            var endsAtAlarm = proven!.UntilNs >= alarmNs && time.NextAlarmBut(passed) is not { SlackNs: > 0 };
            return Math.Min(calmUntilNs, endsAtAlarm ? alarmNs : Before(Math.Min(proven.UntilNs, alarmNs)));
        }
    }

    /// <summary>Leaves out the alarm that the loop has been proven not to notice.</summary>
    public ulong NextAlarmNs => NextAlarmNsBut(IsInLoop ? passed : null);

    public bool Passes(Alarm? alarm) => IsInLoop && passed != null && alarm == passed;

    public void Forget()
    {
        (proven, owed, nextProof, lastInLoop) = (null, 0, 0, 0);
        spins.ReturnsAfterAccesses = null;
    }

    public void OnBranchToItself()
    {
        if (spins.IsOn && spins.MayPoll)
        {
            (proven, provenEpoch, settled, passed) = (BranchToItself, spins.Trace.Epoch, 0, null);
        }
    }

    /// <summary>A round that has really run shows that none raises a fault or lets an interrupt in.</summary>
    public void OnSlicesEnded(ulong watchedFromNs)
    {
        if (IsInLoop)
        {
            var waits = Array.Exists(proven!.Notices, notice => notice.Cause != NoticeCause.HarmlessRegister);
            var endNs = Math.Min(watchedFromNs, hangs.CalmUntilNs(proven.Accesses > 0, waits));
            calmUntilNs = core.Instructions < settled ? 0 : Before(Before(endNs)); // a slice may overrun
        }
    }

    /// <summary>
    /// Skips what it can of the slice, and gives the number of instructions to run next. The state must be
    /// right when the slice ends, or at `neededNs` if that is later.
    /// </summary>
    public ulong Skip(ulong neededNs)
    {
        if (IsInLoop && time.CoreNs >= proven!.UntilNs)
        {
            proven = null;
        }
        if (!IsInLoop && !(spins.FollowsLoops && core.Instructions >= nextProof && Prove()))
        {
            return time.InstructionsToSliceEnd;
        }
        var startNs = time.CoreNs;
        if (proven!.Length == 0)
        {
            time.SkipToSliceEnd();
        }
        else if (owed == 0 && PlanSkip(proven, neededNs) is > 0 and var instructions)
        {
            return Math.Min(instructions, time.InstructionsToSliceEnd);
        }
        else
        {
            var counted = Math.Min(owed, time.InstructionsToSliceEnd);
            time.SkipInstructions(counted);
            (owed, lastInLoop) = (owed - counted, core.Instructions);
        }
        skippedNs += time.CoreNs - startNs;
        return 0;
    }

    /// <summary>For tests and benchmarks: the node's number, its busy and its skipped time in ns.</summary>
    public void SaveCounts(int node, ulong busyNs)
    {
        if (CountsPath != null)
        {
            File.AppendAllText(CountsPath, $"{node} {busyNs} {skippedNs}\n");
        }
    }

    private static ulong Before(ulong timeNs) =>
        Math.Max(timeNs, Protocol.LookaheadNs) - Protocol.LookaheadNs;

    private ulong NextAlarmNsBut(Alarm? alarm) => time.NextAlarmBut(alarm)?.AtNs ?? Protocol.NeverNs;

    private bool Prove()
    {
        var leastNs = time.CoreNs + ShortestNs;
        var usedRam = time.NextAlarm?.UsedRam?.Invoke();
        passed = usedRam == null ? null : time.NextAlarm;
        var mostNs = Math.Min(NextAlarmNsBut(passed), time.CoreNs + LongestNs);
        prover ??= new LoopProver(time.Memory, spins.Trace);
        if (mostNs < leastNs || !core.IsAboutToRun)
        {
            return false;
        }
        core.CopyTo(prover.Start);
        prover.Avoid(usedRam ?? default);
        var (now, workBefore) = (core.Instructions, prover.Work);
        proven = prover.Prove(time.CoreNs, leastNs, mostNs, time.InstructionSixteenthsNs);
        work = prover.Work - workBefore;
        if (proven == null)
        {
            OnFailure();
            return false;
        }
        (provenEpoch, nextProof) = (spins.Trace.Epoch, now + work * PauseAfterSuccess);
        settled = now + (ulong)(proven.MemoryRounds + 1) * proven.Length;
        spins.ReturnsAfterAccesses = 2 * proven.Accesses;
        return true;
    }

    // The longer the core has been at work, the rarer are the proofs.
    private void OnFailure()
    {
        var now = core.Instructions;
        var (least, most) = (work * PauseAfterSuccess / 2, work * LongestPauseAfterFailure);
        (proven, nextProof) = (null, now + Math.Clamp((now - lastInLoop) / 2, least, most));
    }

    // Where tlib and the model disagree, the loop is run.
    private bool HasRegistersOf(ProvenLoop loop)
    {
        core.CopyTo(prover!.Start);
        return loop.Registers.Zip(prover.Start.Registers).All(pair => pair.First.Holds(pair.Second));
    }

    // Gives the instructions to run first, or else 0 and owes the rounds.
    private ulong PlanSkip(ProvenLoop loop, ulong neededNs)
    {
        var now = core.Instructions;
        var toRound =
            now <= settled ? settled - now : (loop.Length - (now - settled) % loop.Length) % loop.Length;
        var room = time.InstructionsUntil(Math.Min(Math.Max(neededNs, time.SliceEndNs), loop.UntilNs));
        var toRun = toRound + (ulong)(loop.MemoryRounds + SpareRounds) * loop.Length;
        if (room < toRun + loop.Length)
        {
            return ulong.MaxValue;
        }
        if (toRound > 0)
        {
            return toRound;
        }
        if (!HasRegistersOf(loop))
        {
            OnFailure();
            return ulong.MaxValue;
        }
        var rounds = (room - toRun) / loop.Length;
        foreach (var (place, step) in loop.Tallies)
        {
            if (place.IsRegister)
            {
                core.AddToRegister(place.Register, (uint)rounds * (uint)step);
            }
            else
            {
                prover!.Add(place.Cell, (uint)rounds * (uint)step);
            }
        }
        foreach (var (cause, address) in loop.Notices)
        {
            notices.Repeat(cause, address, rounds);
        }
        owed = rounds * loop.Length;
        return 0;
    }
}

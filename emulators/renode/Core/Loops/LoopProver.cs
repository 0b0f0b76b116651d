using System;
using System.Collections.Generic;
using Testbed.Wire;

namespace Testbed.Core.Loops;

/// <summary>A register, by its place in `CoreState`, or else a cell of RAM.</summary>
public readonly record struct Place(int Register, Cell Cell)
{
    public bool IsRegister => Cell.Bytes == 0;
}

/// <summary>
/// Until `UntilNs`, the core goes round the same `Length` instructions. Its state then follows from how many
/// rounds it has made, through `Tallies`, and from what it has read in the last `MemoryRounds`.
/// </summary>
public sealed record ProvenLoop(
    uint Length,
    ulong UntilNs,
    int MemoryRounds,
    (Place Place, int Step)[] Tallies,
    Value[] Registers,
    int Accesses,
    (NoticeCause Cause, uint Address)[] Notices);

/// <summary>
/// Proves that a core is in a loop which gets nowhere. It runs rounds on a model, in which a counter reads as
/// all that it can show up to some horizon, and a tally of rounds as all that it can reach. If every branch
/// is decided even so, and a round ends within the state in which it began, so will all up to the horizon.
/// </summary>
public sealed class LoopProver
{
    private const int LongestRound = 4096, MostRounds = 4, MostCandidates = 3, MostGuesses = 4;
    private const ulong FewestRounds = 12; // of which about half must be run
    private const double HorizonPrecision = 1.1;

    private readonly AccessTrace trace;
    private readonly ModelMemory memory;
    private readonly ModelCore core;
    private readonly List<(uint Address, int Border)> path = [];
    private readonly Dictionary<Place, int> steps = []; // 0: it changes, but is no tally
    private readonly List<Value> before = [];
    private readonly List<uint> bytesBefore = []; // of a cell that overlaps another, `before` says too little
    private ulong nowNs, instructionSixteenthsNs;

    public LoopProver(MemoryMap map, AccessTrace trace)
    {
        (this.trace, memory) = (trace, new ModelMemory(map, trace));
        core = new ModelCore(memory, Start);
    }

    private enum Verdict
    {
        Repeats,
        MayRepeatLater,
        GuessedAnew,
        Unproven,
    }

    public CoreState Start { get; } = new();

    /// <summary>How many instructions the model has run.</summary>
    public ulong Work { get; private set; }

    private int Places => CoreState.Count + memory.StoredCount;

    /// <summary>The loop that begins at `Start`, if it lasts until `leastNs`. RAM stays as it was.</summary>
    public ProvenLoop? Prove(ulong startNs, ulong leastNs, ulong mostNs, ulong sixteenthsNs)
    {
        (nowNs, instructionSixteenthsNs, memory.Period) = (startNs, sixteenthsNs, trace.FindPeriod());
        var length = 0u;
        for (var candidate = 0; candidate < MostCandidates; candidate++)
        {
            length = FindRound(longerThan: length, leastNs);
            var untilNs = Math.Min(mostNs, memory.Accesses > 0 ? RepeatableUntilNs() : mostNs);
            var worthNs = Math.Max(leastNs, nowNs + FewestRounds * length * sixteenthsNs / 16);
            if (length == 0 || untilNs < worthNs)
            {
                break;
            }
            if (ProveLongest(length, worthNs, untilNs) is { } loop)
            {
                return loop;
            }
        }
        return null;
    }

    /// <summary>No loop that uses this RAM is proven.</summary>
    public void Avoid(Cell ram) => memory.Avoided = ram;

    /// <summary>Adds to a tally in the node's own RAM.</summary>
    public void Add(Cell cell, uint amount) => memory.Add(cell, amount);

    private ulong RepeatableUntilNs()
    {
        var untilNs = Protocol.NeverNs;
        for (var back = 0; back < memory.Period; back++)
        {
            untilNs = Math.Min(untilNs, trace.Back(back).UntilNs);
        }
        return untilNs;
    }

    // The first path that the core takes twice over; an inner loop comes before the one around it. `Border`
    // is the failure function of Knuth, Morris and Pratt.
    private uint FindRound(uint longerThan, ulong horizonNs)
    {
        Restart(horizonNs);
        path.Clear();
        var (border, found) = (0, 0);
        while (found == 0 && !memory.IsLost && path.Count - border <= LongestRound)
        {
            while (border > 0 && path[border].Address != core.NextAddress)
            {
                border = path[border - 1].Border;
            }
            border += path.Count > 0 && path[border].Address == core.NextAddress ? 1 : 0;
            path.Add((core.NextAddress, border));
            var period = path.Count - border;
            found = period > longerThan && border == period ? period : 0;
            if (period <= longerThan && path.Count > 2 * LongestRound)
            {
                break;
            }
            RunInstruction();
        }
        memory.Undo();
        return (uint)found;
    }

    private ProvenLoop? ProveLongest(uint length, ulong leastNs, ulong mostNs)
    {
        if (ProveGuessing(length, mostNs) is { } whole)
        {
            return whole;
        }
        var loop = ProveGuessing(length, leastNs);
        double good = leastNs - nowNs, bad = mostNs - nowNs;
        while (loop != null && bad > good * HorizonPrecision)
        {
            var between = Math.Sqrt(good * bad);
            var longer = ProveUntil(length, nowNs + (ulong)between, mayGuess: false, out _);
            (loop, good, bad) = longer != null ? (longer, between, bad) : (loop, good, between);
        }
        return loop;
    }

    private ProvenLoop? ProveGuessing(uint length, ulong horizonNs)
    {
        steps.Clear();
        for (var guess = 0; ; guess++)
        {
            var loop = ProveUntil(length, horizonNs, mayGuess: guess < MostGuesses, out var verdict);
            if (verdict != Verdict.GuessedAnew)
            {
                return loop;
            }
        }
    }

    private ProvenLoop? ProveUntil(uint length, ulong horizonNs, bool mayGuess, out Verdict verdict)
    {
        var mostRounds = (horizonNs - nowNs) * 16 / instructionSixteenthsNs / length + 2;
        Restart(horizonNs);
        RunRound(length);
        var (accesses, rounds) = (memory.Accesses, 0);
        foreach (var (place, step) in steps)
        {
            if (step != 0)
            {
                var span = mostRounds * (ulong)Math.Abs((long)step);
                Set(place, Value.From(core.Fixed(Get(place)) - (step < 0 ? (uint)span : 0), span, 1, step));
            }
        }
        do
        {
            BeginRound();
            RunRound(length);
            rounds++;
            var followsTrace =
                memory.Accesses == accesses * (rounds + 1) && accesses % Math.Max(memory.Period, 1) == 0;
            verdict = memory.IsLost || !followsTrace ? Verdict.Unproven : Judge(mayGuess);
        }
        while (verdict == Verdict.MayRepeatLater && rounds < MostRounds);
        var loop = verdict == Verdict.Repeats ? Describe(length, horizonNs, rounds, accesses) : null;
        memory.Undo();
        return loop;
    }

    private void Restart(ulong horizonNs)
    {
        memory.Begin(horizonNs);
        memory.Age = MostRounds + 1;
        core.Restart();
    }

    // A tally stands for its value in any round, so all rounds begin with the same. Others lose their step.
    private void BeginRound()
    {
        memory.Age--;
        before.Clear();
        bytesBefore.Clear();
        for (var index = 0; index < Places; index++)
        {
            var place = PlaceAt(index);
            var value = Get(place);
            if (value.Step != 0)
            {
                var isTally = steps.GetValueOrDefault(place) != 0;
                var back = isTally && memory.Age < MostRounds ? (uint)value.Step : 0;
                value = isTally ? value.Moved(0 - back) with { Age = memory.Age } : value with { Step = 0 };
                Set(place, value);
            }
            before.Add(value);
            bytesBefore.Add(BytesAt(place));
        }
    }

    private Verdict Judge(bool mayGuess)
    {
        var (repeats, guessed, varies) = (Places == before.Count, false, false);
        for (var index = 0; index < before.Count; index++)
        {
            var (place, old) = (PlaceAt(index), before[index]);
            var next = Get(place);
            varies |= !old.IsFixed && !place.IsRegister;
            if (steps.TryGetValue(place, out var step) && step != 0)
            {
                if (old.Step != step || next != old.Moved((uint)step))
                {
                    if (!mayGuess)
                    {
                        return Verdict.Unproven;
                    }
                    (steps[place], guessed) = (0, true);
                }
            }
            else if (!old.Holds(next) || BytesAt(place) != bytesBefore[index] ||
                     (!next.IsFixed && next.Age >= old.Age)) // it would never forget a reading
            {
                repeats = false;
                var mayTally =
                    old.IsFixed && next.IsFixed && place.Register is < CoreState.Sp or CoreState.Lr;
                guessed |= mayGuess && mayTally && steps.TryAdd(place, (int)(next.Low - old.Low));
            }
        }
        return guessed ? Verdict.GuessedAnew :
            varies && memory.HasReadAlias ? Verdict.Unproven :
            repeats ? Verdict.Repeats : Verdict.MayRepeatLater;
    }

    private ProvenLoop Describe(uint length, ulong horizonNs, int rounds, int accesses)
    {
        List<(Place, int)> tallies = [];
        foreach (var (place, step) in steps)
        {
            if (step != 0)
            {
                tallies.Add((place, step));
            }
        }
        List<(NoticeCause, uint)> notices = [];
        for (var access = 0; access < accesses; access++)
        {
            if (trace.Back(access % memory.Period).Notice is { } notice)
            {
                notices.Add(notice);
            }
        }
        Value[] registers = [.. before[..CoreState.Count]];
        return new(length, horizonNs, rounds, [.. tallies], registers, accesses, [.. notices]);
    }

    private Place PlaceAt(int index) =>
        index < CoreState.Count ? new(index, default) : new(0, memory.Stored(index - CoreState.Count));

    private Value Get(Place place) =>
        place.IsRegister ? core[(uint)place.Register] : memory.Load(place.Cell, 0);

    private uint BytesAt(Place place) => place.IsRegister ? 0 : memory.Get(place.Cell);

    private void Set(Place place, Value value)
    {
        if (place.IsRegister)
        {
            core[(uint)place.Register] = value;
        }
        else
        {
            memory.Store(place.Cell, value, 0);
        }
    }

    private void RunRound(uint length)
    {
        for (var index = 0; index < length && !memory.IsLost; index++)
        {
            core.Require(core.NextAddress == path[index].Address);
            RunInstruction();
        }
    }

    private void RunInstruction()
    {
        Work++;
        Instructions.RunNext(core, memory);
    }
}

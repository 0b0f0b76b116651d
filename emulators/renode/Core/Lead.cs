using System;
using System.IO;
using Testbed.Wire;

namespace Testbed.Core;

/// <summary>
/// Has another thread run a core that only computes (emulators/translator/ahead). That works on a copy, and
/// the node counts its slices as they fall, up to where the copy has come without needing anything. The
/// core's own registers and RAM lag behind until `Settle`.
/// </summary>
public sealed class Lead(RenodeCore core, NodeTime time)
{
    // In instructions: a lead that is shorter has not paid for its copies. The pause before the next grows.
    private const ulong ShortestGain = 1 << 18, LongestPause = 1 << 25;

    private static readonly string? CountsPath = Environment.GetEnvironmentVariable("TESTBED_LEAD_COUNTS");

    // 0 for those that are free.
    private static readonly int Cores =
        int.TryParse(Environment.GetEnvironmentVariable("TESTBED_HOST_CORES"), out var cores) ? cores : 0;

    // The latest to compute on the air's thread. One that computes alone stays there: it would be waited for.
    private static Lead? computing;
    private static ulong computedNs;

    private nint ahead;
    private ulong accesses, quietSince, pause = ShortestGain, start, untilNs, counted;

    public bool IsAhead => ahead != 0;

    /// <summary>At the start of a slice: whether the core has long only computed, as has another.</summary>
    public bool IsDue()
    {
        var now = core.State.Instructions;
        if (core.BusAccesses != accesses)
        {
            (accesses, quietSince) = (core.BusAccesses, now);
        }
        if (now < quietSince + pause)
        {
            return false;
        }
        var hasCompany = computing != this && computing?.IsAhead == false &&
                         time.CoreNs < computedNs + 2 * Protocol.LookaheadNs;
        (computing, computedNs) = (this, time.CoreNs);
        return hasCompany;
    }

    /// <summary>Before `calmUntilNs`, only a message may change the core or look at it.</summary>
    public void Begin(ulong calmUntilNs)
    {
        const ulong longestNs = 1_000_000_000_000;
        untilNs = Math.Min(calmUntilNs, time.CoreNs + longestNs);
        if (untilNs > time.CoreNs && time.InstructionsUntil(untilNs) is >= ShortestGain and var most)
        {
            start = core.State.Instructions;
            ahead = core.BeginLead(Cores, time.CoreNs, time.InstructionSixteenthsNs, most);
        }
    }

    /// <summary>Counts the slice as run if the copy has been through it, and else settles.</summary>
    public void SkipSlice()
    {
        var (passed, instructions) = (core.State.Instructions - start, time.InstructionsToSliceEnd);
        if (time.SliceEndNs + Protocol.LookaheadNs <= untilNs &&
            Translator.LeadCovers(ahead, passed, passed + instructions) != 0)
        {
            time.SkipInstructions(instructions);
        }
        else
        {
            Settle();
        }
    }

    /// <summary>Before anything changes the core or its RAM, or looks at them.</summary>
    public void Settle()
    {
        if (IsAhead)
        {
            var now = core.State.Instructions;
            Translator.EndLead(ahead, now - start);
            (ahead, quietSince, counted) = (0, now, counted + now - start);
            pause = now - start >= ShortestGain ? ShortestGain : Math.Min(2 * pause, LongestPause);
        }
    }

    /// <summary>For tests and benchmarks: the node's number, and its instructions within leads.</summary>
    public void SaveCount(int node)
    {
        if (CountsPath != null)
        {
            File.AppendAllText(CountsPath, $"{node} {counted}\n");
        }
    }
}

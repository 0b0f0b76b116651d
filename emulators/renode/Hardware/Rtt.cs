using System;
using System.Collections.Generic;
using System.Linq;
using Testbed.Core;
using Testbed.Wire;

namespace Testbed.Hardware;

/// <summary>
/// A debug probe that serves SEGGER RTT. It works between the core's slices, and so takes none of its time.
///
/// A HEX file has no symbols, so the control block is found by its ID. That search is the only cost worth
/// saving: it is frequent after a boot, grows rarer, and is only made if the core has run since the last.
/// </summary>
public sealed class Rtt
{
    private const ulong UptimeShare = 16, RareSearchNs = 1_000_000_000, EagerSearchNs = 20_000_000;

    private readonly Node node;
    private readonly (uint Start, uint SizeBytes) ram;
    private readonly bool imageNamesRtt;
    private readonly Alarm lateSearch;
    private readonly List<RttBlock> blocks = []; // a boot loader may leave its own behind; the latest first
    private readonly Channel?[] channels = new Channel?[RttBlock.MostChannels];
    private ulong bootNs;

    public Rtt(Node node, (uint Start, uint SizeBytes) ram, ReadOnlySpan<byte> image)
    {
        (this.node, this.ram, lateSearch) = (node, ram, node.NewAlarm(Look));
        imageNamesRtt = image.IndexOf("SEGGER"u8) >= 0 || image.IndexOf("REGGES"u8) >= 0; // some reverse it
        node.Slices.Ended += OnSliceEnded;
        node.Slices.Woke += lateSearch.Cancel; // it would cut a slice
        node.Stopped += OnStopped;
        node.Inputs.Addresses = () => DownChannels.Select(number => blocks[0].AddressOfWritten(number));
    }

    /// <summary>Those with a down-buffer. A further one that is named as a terminal goes before 0.</summary>
    public IEnumerable<IConsole> FindInputs()
    {
        Look();
        return DownChannels
            .OrderBy(number => number > 0 && IsTerminal(number) ? -1 : number)
            .Select(ChannelOf);
    }

    private ulong NextSearchNs
    {
        get => node.Slices.WatchedFromNs; // so that no parked loop passes it by
        set => node.Slices.WatchedFromNs = value;
    }

    private IEnumerable<int> DownChannels => Enumerable.Range(0, channels.Length).Where(HasDownBuffer);
    private bool IsEager => imageNamesRtt && blocks.Count == 0;

    private bool HasDownBuffer(int number) =>
        blocks is [var block, ..] && block.IsValid && number < block.Down.Length &&
        !block.Bytes(block.Down[number]).IsEmpty;

    // As OpenThread and Zephyr call theirs.
    private bool IsTerminal(int number) =>
        blocks[0].IsNamed(blocks[0].Down[number], "Terminal"u8) ||
        blocks[0].IsNamed(blocks[0].Down[number], "Shell"u8);

    private Channel ChannelOf(int number) => channels[number] ??= new Channel(this, number);

    private void OnStopped()
    {
        bootNs = NextSearchNs = node.Time.UnnoticedNowNs;
        Array.Clear(channels);
    }

    private void OnSliceEnded()
    {
        // What it wrote last would be lost over a fault or a reset.
        var isLastChance = node.Reporter.HasFailed || node.Slices.Sequel != null;
        if (node.Time.UnnoticedNowNs >= NextSearchNs || isLastChance || (!node.Slices.IsAwake && IsEager))
        {
            lateSearch.Cancel();
            Look();
            return;
        }
        if (blocks.Count > 0)
        {
            Serve();
        }
        lateSearch.Set(node.Slices.IsAwake ? Protocol.NeverNs : NextSearchNs);
    }

    private void Look()
    {
        var bytes = node.Core.Memory(ram.Start, ram.SizeBytes);
        for (var from = 0; bytes[from..].IndexOf(RttBlock.Id) is >= 0 and var found; from += found + 1)
        {
            var block = new RttBlock(node.Core, ram.Start + (uint)(from + found));
            if (block.IsValid && !blocks.Exists(known => known.Address == block.Address))
            {
                blocks.Insert(0, block);
                node.Slices.IsRamWatched = true;
            }
        }
        Serve();
        var nowNs = node.Time.UnnoticedNowNs;
        var longestNs = IsEager ? EagerSearchNs : RareSearchNs;
        NextSearchNs = nowNs + Math.Min((nowNs - bootNs) / UptimeShare, longestNs);
    }

    private void Serve()
    {
        for (var index = 0; index < blocks.Count; index++)
        {
            var block = blocks[index];
            if (!block.IsValid)
            {
                blocks.RemoveAt(index--);
                NextSearchNs = bootNs = node.Time.UnnoticedNowNs; // another program may have taken over
            }
            else if (Drain(block))
            {
                blocks.RemoveAt(index);
                blocks.Insert(0, block);
                node.Slices.IsRamWatched = true;
            }
        }
        foreach (var channel in channels)
        {
            channel?.Feed();
        }
    }

    private bool Drain(RttBlock block)
    {
        var hasSpoken = false;
        var rings = block.Up;
        for (var number = 0; number < rings.Length; number++)
        {
            ref var ring = ref rings[number];
            if (ring.Read != ring.Written && block.Bytes(ring) is { IsEmpty: false } bytes)
            {
                var (from, to) = ((int)ring.Read, (int)ring.Written);
                var output = ChannelOf(number).Output;
                output.Print(from < to ? bytes[from..to] : [.. bytes[from..], .. bytes[..to]]);
                ring.Read = ring.Written;
                node.Spins.Disturb();
                hasSpoken = true;
            }
        }
        return hasSpoken;
    }

    private sealed class Channel(Rtt rtt, int number) : IConsole
    {
        private readonly Queue<byte> typed = new();

        public ConsoleText Output { get; } = new(rtt.node, (int)ConsolePort.Rtt + number);
        public bool Listens => rtt.HasDownBuffer(number);

        public void Type(byte[] bytes)
        {
            Array.ForEach(bytes, typed.Enqueue);
            Feed();
        }

        public void Feed()
        {
            if (typed.Count == 0 || !Listens)
            {
                return;
            }
            ref var ring = ref rtt.blocks[0].Down[number];
            var bytes = rtt.blocks[0].Bytes(ring);
            while ((ring.Written + 1) % ring.Size != ring.Read && typed.TryDequeue(out var next))
            {
                bytes[(int)ring.Written] = next;
                ring.Written = (ring.Written + 1) % ring.Size;
                rtt.node.Spins.Disturb();
            }
        }
    }
}

using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Runtime.InteropServices;
using System.Text;
using Testbed.Core;
using Testbed.Wire;

namespace Testbed.Host;

/// <summary>Runs the events of its nodes in the order of their times, as far as the air allows.</summary>
public sealed class Scheduler(Link link)
{
    private readonly Dictionary<int, Board> boards = [];
    private readonly BoardHeap heap = new();

    public void Serve()
    {
        link.Send(0, 0, new Hello((uint)Protocol.Version, (uint)Environment.ProcessId));
        while (true)
        {
            Handle(link.Receive(out var body), body);
        }
    }

    private Resume AwaitResume()
    {
        while (true)
        {
            var header = link.Receive(out var body);
            if ((Kind)header.Kind == Kind.Resume)
            {
                return Link.Read<Resume>(body, out _);
            }
            Handle(header, body);
        }
    }

    private void SayIdle() => link.Send(0, heap.NextNs, new Idle());

    private void Handle(Header header, ReadOnlySpan<byte> body)
    {
        switch ((Kind)header.Kind)
        {
            case Kind.Advance:
                Advance(header.TimeNs);
                break;
            case Kind.Sample:
                var countsRam = Link.Read<Sample>(body, out _).CountsRam;
                var rows = boards.Values.Select(board => board.Sample(header.TimeNs, countsRam)).ToArray();
                link.Send(0, header.TimeNs, new CpuTimes(), MemoryMarshal.AsBytes(rows.AsSpan()));
                var loads = boards
                    .SelectMany(pair => pair.Value.Node.Loads.Sample((ushort)pair.Key, header.TimeNs))
                    .ToArray();
                link.Send(0, header.TimeNs, new LoadTimes(), MemoryMarshal.AsBytes(loads.AsSpan()));
                SayIdle();
                break;
            case Kind.AddNode:
                var settings = Link.Read<AddNode>(body, out var path);
                var image = File.ReadAllBytes(Encoding.UTF8.GetString(path));
                boards[header.Node] = new Board(link, AwaitResume, header.Node, settings, image);
                heap.Add(boards[header.Node]);
                break;
            default:
                var addressed = boards[header.Node];
                addressed.Receive((Kind)header.Kind, header.TimeNs, body);
                if ((Kind)header.Kind == Kind.Peek)
                {
                    SayIdle(); // the air waits for it, to pass the answer on
                }
                heap.Update(addressed);
                break;
        }
    }

    private void Advance(ulong untilNs)
    {
        link.BoundNs = untilNs;
        while (heap.NextNs < link.BoundNs)
        {
            var board = heap.First;
            board.Node.Slices.Step();
            heap.Update(board);
        }
        SayIdle();
    }
}

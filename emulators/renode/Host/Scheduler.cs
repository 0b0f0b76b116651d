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
    private ulong stepNs;
    private Resume resume;

    public void Take(ReadOnlySpan<byte> messages)
    {
        while (!messages.IsEmpty)
        {
            var header = Link.TakeFirst(ref messages, out var body);
            Handle(header, body);
        }
    }

    private Resume AwaitResume()
    {
        link.Pause();
        return resume;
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
                foreach (var board in boards.Values)
                {
                    CatchUp(board, header.TimeNs);
                    board.Node.Slices.Lead.Settle();
                }
                var countsRam = Link.Read<Sample>(body, out _).CountsRam;
                var rows = boards.Values.Select(board => board.Sample(header.TimeNs, countsRam)).ToArray();
                link.Send(0, header.TimeNs, new CpuTimes(), MemoryMarshal.AsBytes(rows.AsSpan()));
                SayIdle();
                break;
            case Kind.Resume:
                resume = Link.Read<Resume>(body, out _);
                break;
            case Kind.AddNode:
                link.Begin(header.Node, header.TimeNs);
                var settings = Link.Read<AddNode>(body, out var path);
                var image = File.ReadAllBytes(Encoding.UTF8.GetString(path));
                boards[header.Node] = new Board(link, AwaitResume, header.Node, settings, image);
                heap.Add(boards[header.Node], header.Node);
                break;
            default:
                var addressed = boards[header.Node];
                link.Begin(header.Node, header.TimeNs);
                CatchUp(addressed, SeenAtNs(header, addressed.Node));
                addressed.Node.Slices.Lead.Settle();
                addressed.Receive((Kind)header.Kind, header.TimeNs, body);
                heap.Update(addressed);
                if ((Kind)header.Kind == Kind.Peek)
                {
                    SayIdle(); // the air waits for it, to pass the answer on
                }
                break;
        }
    }

    // Most messages only set alarms, and leave a parked node alone. But news from the air might cancel an
    // alarm that would have cut a slice by now.
    private ulong SeenAtNs(Header header, Node node) => (Kind)header.Kind switch
    {
        Kind.Peek or Kind.SetTrap or Kind.Halt => Math.Max(header.TimeNs, stepNs),
        Kind.FrameStart or Kind.FrameAmended or Kind.FrameEnd
            when node.Time.NextAlarmNs < header.TimeNs + Protocol.LookaheadNs => header.TimeNs,
        _ => 0,
    };

    private void CatchUp(Board board, ulong nowNs)
    {
        if (nowNs > 0 && !board.Node.Reporter.HasFailed)
        {
            board.Node.Slices.CatchUp(nowNs);
            heap.Update(board);
        }
    }

    private void Advance(ulong untilNs)
    {
        link.BoundNs = untilNs;
        while (heap.NextNs < link.BoundNs)
        {
            var board = heap.First;
            stepNs = heap.NextNs;
            link.Begin(heap.FirstNumber, stepNs);
            board.Node.Slices.Step();
            heap.Update(board);
        }
        SayIdle();
    }
}

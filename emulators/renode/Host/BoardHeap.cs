using System.Collections.Generic;
using System.Runtime.CompilerServices;
using Testbed.Wire;

namespace Testbed.Host;

/// <summary>
/// A heap of boards by their next event. Unlike PriorityQueue, it can move an entry. At one time they come
/// by their numbers, so that their order does not depend on which slices were skipped.
/// </summary>
public sealed class BoardHeap
{
    private readonly List<Board> boards = [];
    private Entry[] heap = []; // without references, which would make each move slow
    private int[] places = [];

    public ulong NextNs { get; private set; } = Protocol.NeverNs;
    public Board First => boards[heap[0].Index];
    public int FirstNumber => heap[0].Number;

    public void Add(Board board, int number)
    {
        board.HeapIndex = boards.Count;
        heap = [.. heap, new(Protocol.NeverNs, number, boards.Count)];
        places = [.. places, boards.Count];
        boards.Add(board);
        Settle(board.HeapIndex, board.Node.NextNs);
    }

    public void Update(Board board)
    {
        var (place, timeNs) = (places[board.HeapIndex], board.Node.NextNs);
        if (timeNs != heap[place].TimeNs)
        {
            Settle(place, timeNs);
        }
    }

    private void Settle(int place, ulong timeNs)
    {
        var entry = heap[place] with { TimeNs = timeNs };
        while (place > 0 && entry.Precedes(heap[(place - 1) / 2]))
        {
            place = Move((place - 1) / 2, place);
        }
        for (var child = 2 * place + 1; child < heap.Length; child = 2 * place + 1)
        {
            child += child + 1 < heap.Length && heap[child + 1].Precedes(heap[child]) ? 1 : 0;
            if (entry.Precedes(heap[child]))
            {
                break;
            }
            place = Move(child, place);
        }
        (heap[place], places[entry.Index]) = (entry, place);
        NextNs = heap[0].TimeNs;
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private int Move(int from, int to)
    {
        heap[to] = heap[from];
        places[heap[to].Index] = to;
        return from;
    }

    private readonly record struct Entry(ulong TimeNs, int Number, int Index)
    {
        public bool Precedes(Entry other) =>
            TimeNs < other.TimeNs || (TimeNs == other.TimeNs && Number < other.Number);
    }
}

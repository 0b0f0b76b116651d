using System.Collections.Generic;
using Testbed.Wire;

namespace Testbed.Host;

/// <summary>
/// A heap of boards by their next event. Unlike PriorityQueue, it can move an entry. At one time they come
/// by their numbers, so that their order does not depend on which slices were skipped.
/// </summary>
public sealed class BoardHeap
{
    private readonly List<Entry> heap = [];

    public ulong NextNs => heap.Count > 0 ? heap[0].TimeNs : Protocol.NeverNs;
    public Board First => heap[0].Board;
    public int FirstNumber => heap[0].Number;

    public void Add(Board board, int number)
    {
        board.HeapPlace = heap.Count;
        heap.Add(new(Protocol.NeverNs, number, board));
        Update(board);
    }

    public void Update(Board board)
    {
        var place = board.HeapPlace;
        var entry = heap[place] with { TimeNs = board.Node.NextNs };
        while (place > 0 && entry.Precedes(heap[(place - 1) / 2]))
        {
            place = Move((place - 1) / 2, place);
        }
        for (var child = 2 * place + 1; child < heap.Count; child = 2 * place + 1)
        {
            if (child + 1 < heap.Count && heap[child + 1].Precedes(heap[child]))
            {
                child++;
            }
            if (entry.Precedes(heap[child]))
            {
                break;
            }
            place = Move(child, place);
        }
        heap[place] = entry;
        board.HeapPlace = place;
    }

    private int Move(int from, int to)
    {
        heap[to] = heap[from];
        heap[to].Board.HeapPlace = to;
        return from;
    }

    private readonly record struct Entry(ulong TimeNs, int Number, Board Board)
    {
        public bool Precedes(Entry other) =>
            TimeNs < other.TimeNs || (TimeNs == other.TimeNs && Number < other.Number);
    }
}

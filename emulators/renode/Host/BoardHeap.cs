using System.Collections.Generic;
using Testbed.Wire;

namespace Testbed.Host;

/// <summary>A heap of boards by their next event. Unlike PriorityQueue, it can move an entry.</summary>
public sealed class BoardHeap
{
    private readonly List<(ulong TimeNs, Board Board)> heap = [];

    public ulong NextNs => heap.Count > 0 ? heap[0].TimeNs : Protocol.NeverNs;
    public Board First => heap[0].Board;

    public void Add(Board board)
    {
        board.HeapPlace = heap.Count;
        heap.Add((Protocol.NeverNs, board));
        Update(board);
    }

    public void Update(Board board)
    {
        var timeNs = board.Node.NextNs;
        var place = board.HeapPlace;
        while (place > 0 && heap[(place - 1) / 2].TimeNs > timeNs)
        {
            place = Move((place - 1) / 2, place);
        }
        for (var child = 2 * place + 1; child < heap.Count; child = 2 * place + 1)
        {
            if (child + 1 < heap.Count && heap[child + 1].TimeNs < heap[child].TimeNs)
            {
                child++;
            }
            if (heap[child].TimeNs >= timeNs)
            {
                break;
            }
            place = Move(child, place);
        }
        heap[place] = (timeNs, board);
        board.HeapPlace = place;
    }

    private int Move(int from, int to)
    {
        heap[to] = heap[from];
        heap[to].Board.HeapPlace = to;
        return from;
    }
}

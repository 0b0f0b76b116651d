using System;
using System.Collections.Generic;
using Testbed.Hardware;

namespace Testbed.Chips.Cc2538;

/// <summary>The RX FIFO, a ring in the RF core's RAM, which knows where its frames begin.</summary>
public sealed class RxFifo(Registers registers)
{
    public const int Bytes = 128;

    private readonly Queue<long> wholeFrames = new(); // where those begin of which nothing has been read
    private long stored, taken, frameBegin; // bytes through the FIFO since it was flushed

    public uint Count => (uint)(stored - taken);
    public uint First => At(taken);
    public uint FirstPointer => (uint)(taken % Bytes);
    public uint LastPointer => (uint)(stored % Bytes);
    public long CountBeforeFrame => Math.Min(frameBegin, stored) - taken;
    public bool HasWholeFrame => wholeFrames.Count > 0;
    public bool IsAtWholeFrame => wholeFrames.TryPeek(out var begin) && begin == taken;

    public void BeginFrame() => frameBegin = stored;
    public void Store(uint next) => At(stored++) = next;
    public void Replace(int indexInFrame, uint next) => At(frameBegin + indexInFrame) = next;
    public void DropFrame() => stored = Math.Max(frameBegin, taken);

    public void EndFrame()
    {
        if (frameBegin >= taken)
        {
            wholeFrames.Enqueue(frameBegin);
        }
    }

    public uint Take()
    {
        var value = At(taken++);
        if (wholeFrames.TryPeek(out var begin) && begin < taken)
        {
            wholeFrames.Dequeue();
        }
        return value;
    }

    public void Flush()
    {
        (stored, taken) = (0, 0);
        wholeFrames.Clear();
    }

    private ref uint At(long count) => ref registers[RadioRegister.RxRam + 4 * (uint)(count % Bytes)];
}

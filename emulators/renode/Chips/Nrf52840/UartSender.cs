using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;
using Testbed.Core;
using Testbed.Hardware;

namespace Testbed.Chips.Nrf52840;

/// <summary>
/// The sending half of a UART. A transfer costs one alarm, or one for each byte if something watches TXDRDY.
/// Its bytes are taken from RAM at its start, where the chip takes each in turn. They only go to the console,
/// and ot-nrf528xx writes over those under way whenever its ring wraps, which would garble its answers.
/// </summary>
public sealed class UartSender
{
    public const uint Source = 0x544, MaxCount = 0x548, Amount = 0x54C;

    private const int Ready = 7, End = 8, Started = 20, Stopped = 22;

    private readonly NordicPeripheral owner;
    private readonly ConsoleText output;
    private readonly Func<ulong> presentByteNs;
    private readonly Action onTransferEnd;
    private readonly Alarm step, byteEnd;
    private readonly List<byte> taken = [];
    private uint size, sent, sizeBefore;
    private ulong startNs, byteNs;
    private byte? single;
    private bool isWatched;

    public UartSender(
        NordicPeripheral owner, ConsoleText output, Func<ulong> presentByteNs, Action onTransferEnd)
    {
        (this.owner, this.output) = (owner, output);
        (this.presentByteNs, this.onTransferEnd) = (presentByteNs, onTransferEnd);
        (step, byteEnd) = (owner.Node.NewAlarm(Step), owner.Node.NewAlarm(EndByte));
    }

    public static ReadOnlySpan<int> Events => [Ready, End, Started, Stopped];

    public bool IsOn { get; private set; }
    public bool IsTransferring { get; private set; }

    private uint BytesEnded => (uint)Math.Min((Math.Max(owner.Node.NowNs, startNs) - startNs) / byteNs, size);

    public void Start(bool usesDma)
    {
        IsOn = true;
        if (!usesDma)
        {
            StartByte();
        }
        else if (!IsTransferring)
        {
            sizeBefore = size;
            size = owner.Registers[MaxCount] & 0xFFFF;
            (startNs, byteNs, sent, IsTransferring) = (owner.Node.NowNs, presentByteNs(), 0, true);
            taken.Clear();
            taken.AddRange(owner.Dma(owner.Registers[Source], size));
            Plan();
            owner.Raise(Started);
        }
    }

    public void Stop(bool usesDma)
    {
        Disable();
        if (usesDma)
        {
            owner.Raise(Stopped);
        }
    }

    public void Disable()
    {
        CatchUp();
        IsOn = false;
        EndTransfer();
    }

    /// <summary>For the legacy UART. A byte written over one still under way takes its place.</summary>
    public void SendByte(byte next)
    {
        single = next;
        StartByte();
    }

    /// <summary>The chip stops or has failed: what has left the wire is printed.</summary>
    public void Abandon()
    {
        if (IsTransferring)
        {
            IsTransferring = false;
            Print(BytesEnded);
        }
        output.Flush();
    }

    public void CatchUp()
    {
        if (IsTransferring && BytesEnded is var ended && ended > sent)
        {
            sent = ended;
            owner.Raise(Ready, reachesPpi: isWatched);
        }
    }

    public void Plan()
    {
        CatchUp();
        if (IsTransferring)
        {
            isWatched = owner.IsWatched(Ready);
            step.Set(startNs + (isWatched ? Math.Min(sent + 1, size) : size) * byteNs);
        }
    }

    private void Step()
    {
        CatchUp();
        if (sent == size)
        {
            EndTransfer();
        }
        Plan();
    }

    private void EndTransfer()
    {
        if (IsTransferring)
        {
            IsTransferring = false;
            step.Cancel();
            Print(sent);
            owner.Registers[Amount] = sent;
            onTransferEnd();
            owner.Raise(End);
        }
    }

    // A driver that makes a transfer of each byte, as Zephyr's console does, has them gathered into lines.
    private void Print(uint count)
    {
        if (count == 1 && sizeBefore == 1)
        {
            output.Add(taken[0], byteNs);
        }
        else if (count > 0)
        {
            output.Flush();
            output.Print(CollectionsMarshal.AsSpan(taken)[..(int)count]);
        }
    }

    private void StartByte()
    {
        if (IsOn && single != null && !byteEnd.IsSet)
        {
            byteEnd.Set(owner.Node.NowNs + presentByteNs());
        }
    }

    private void EndByte()
    {
        output.Add(single!.Value, presentByteNs());
        single = null;
        owner.Raise(Ready);
    }
}

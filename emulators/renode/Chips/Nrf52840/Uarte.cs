using System;
using System.Collections.Generic;
using Testbed.Core;
using Testbed.Hardware;
using Testbed.Wire;

namespace Testbed.Chips.Nrf52840;

/// <summary>
/// The UART with EasyDMA, and the legacy one at the same addresses, which moves single bytes through two
/// registers. Each byte takes its time on the wire.
/// </summary>
public sealed class Uarte : NordicPeripheral, IConsole, ISerialReceiver
{
    private const uint StartRx = 0x00, StopRx = 0x04, StartTx = 0x08, StopTx = 0x0C, FlushRx = 0x2C;
    private const int RxReady = 2, EndRx = 4, TxReady = 7, EndTx = 8, Error = 9, RxTimeout = 17;
    private const int RxStarted = 19, TxStarted = 20, TxStopped = 22;
    private const int EndStartShortcut = 5, EndStopShortcut = 6;
    private const int Cts = 0, NotCts = 1, CtsShortcut = 3, NotCtsShortcut = 4; // that line never changes
    private const uint ErrorSource = 0x480, Enable = 0x500, RxPin = 0x514, BaudRate = 0x524, Config = 0x56C;
    private const uint RxPointer = 0x534, RxMaxCount = 0x538, RxAmount = 0x53C;
    private const uint TxPointer = 0x544, TxMaxCount = 0x548, TxAmount = 0x54C;
    private const uint Enabled = 8, Overrun = 1, FifoBytes = 4;
    private const uint FirstPin = 0x508, RxData = 0x518, TxData = 0x51C;
    private const uint LegacyEnabled = 4, LegacyFifoBytes = 6;

    private readonly Alarm transferEnd, receiverStop, byteSent;
    private readonly ConsoleText output;
    private readonly ConsoleLine line;
    private readonly Queue<byte> fifo = new();
    private bool receiverOn, senderOn, hasBuffer;
    private uint rxAddress, rxSize, rxCount, txAddress, txCount;
    private ulong txStartNs;
    private byte firstByte;

    public Uarte(Slot slot) : base(slot)
    {
        Declare(
            [StartRx, StopRx, StartTx, StopTx, FlushRx],
            [Cts, NotCts, RxReady, EndRx, TxReady, EndTx, Error, RxTimeout, RxStarted, TxStarted, TxStopped],
            [CtsShortcut, NotCtsShortcut, EndStartShortcut, EndStopShortcut]);
        Keep(ErrorSource);
        Keep(Enable);
        Keep(FirstPin, RxPin);
        Keep(TxData);
        Keep(BaudRate);
        Keep(RxPointer, RxMaxCount);
        Show(RxAmount);
        Keep(TxPointer, TxMaxCount);
        Show(TxAmount);
        Keep(Config);
        line = new ConsoleLine(Node, this, Die.Find<Gpio>());
        transferEnd = Node.NewAlarm(EndTransfer);
        receiverStop = Node.NewAlarm(StopReceiver);
        (byteSent, output) = (Node.NewAlarm(EndByte), new ConsoleText(Node));
        this[BaudRate] = 0x04000000;
        this[RxPin] = 0xFFFFFFFF;
    }

    public bool IsReceiving => receiverOn && this[Enable] is Enabled or LegacyEnabled;
    public uint ReceivePin => this[RxPin];

    // A byte has a start bit, a stop bit, and perhaps more.
    public ulong ByteNs
    {
        get
        {
            var bits = 10UL + ((this[Config] & 0xE) != 0 ? 1u : 0) + (this[Config] >> 4 & 1);
            return RateRegister.BitRate(this[BaudRate]).WholeNsIn(bits);
        }
    }

    private bool IsLegacy => this[Enable] == LegacyEnabled;

    public void Type(byte[] bytes) => line.Type(bytes);

    public void Receive(byte received)
    {
        if (!IsReceiving)
        {
            return;
        }
        if (fifo.Count == (IsLegacy ? LegacyFifoBytes : FifoBytes))
        {
            this[ErrorSource] |= Overrun;
            Raise(Error);
            return;
        }
        fifo.Enqueue(received);
        if (!IsLegacy || fifo.Count == 1)
        {
            Raise(RxReady);
        }
        EmptyFifo();
    }

    protected override uint ReadRegister(uint offset)
    {
        if (offset != RxData)
        {
            return base.ReadRegister(offset);
        }
        // Also with EasyDMA: Nordic's OpenThread port gives that no buffer, and reads RXD.
        if (fifo.TryDequeue(out var next))
        {
            this[RxData] = next;
            Node.Spins.Disturb();
            if (fifo.Count > 0)
            {
                Raise(RxReady);
            }
        }
        return this[RxData];
    }

    protected override void WriteRegister(uint offset, uint value)
    {
        NoticeUnless(offset != TxData || this[Enable] != Enabled, offset);
        base.WriteRegister(offset, offset == ErrorSource ? this[offset] & ~value : value);
        if (offset == TxData && IsLegacy)
        {
            StartByte();
        }
        if (offset != Enable || value is Enabled or LegacyEnabled)
        {
            return;
        }
        CutTransfer();
        receiverStop.Cancel();
        receiverOn = senderOn = hasBuffer = false;
        UpdateLoads();
    }

    protected override void RunTask(uint offset)
    {
        switch (offset)
        {
            case var _ when IsLegacy:
                RunLegacyTask(offset);
                break;
            case var _ when this[Enable] != Enabled:
                break;
            case StartRx:
                receiverOn = true;
                receiverStop.Cancel();
                TakeBuffer();
                Raise(RxStarted);
                EmptyFifo();
                break;
            case StopRx:
                // Bytes that are on their way still reach the FIFO, and stay there until a flush or a start.
                receiverStop.Set(Node.NowNs + FifoBytes * ByteNs);
                ReturnBuffer();
                break;
            case FlushRx:
                TakeBuffer();
                EmptyFifo();
                ReturnBuffer();
                break;
            case StartTx when !transferEnd.IsSet:
                (txAddress, txCount, txStartNs) = (this[TxPointer], this[TxMaxCount] & 0xFFFF, Node.NowNs);
                firstByte = Dma(txAddress, txCount) is [var first, ..] ? first : default;
                transferEnd.Set(txStartNs + txCount * ByteNs);
                senderOn = true;
                Raise(TxStarted);
                break;
            case StopTx:
                CutTransfer();
                senderOn = false;
                Raise(TxStopped);
                break;
        }
        UpdateLoads();
    }

    // Each half keeps its clock from its start task to its stop task, whether or not bytes move.
    private void UpdateLoads()
    {
        Use(Load.Uart, receiverOn || senderOn);
        Use(Load.Dma, !IsLegacy && (receiverOn || transferEnd.IsSet));
    }

    private void CutTransfer()
    {
        if (transferEnd.IsSet)
        {
            txCount = (uint)Math.Min((Node.NowNs - txStartNs) / ByteNs, txCount);
            transferEnd.Fire();
        }
    }

    private void EndTransfer()
    {
        // The DMA takes the first byte at once, so a driver may send one from its stack and return.
        Node.Reporter.Print(Dma(txAddress, txCount) is [_, .. var rest] ? [firstByte, .. rest] : []);
        this[TxAmount] = txCount;
        UpdateLoads();
        Raise(TxReady);
        Raise(EndTx);
    }

    private void TakeBuffer()
    {
        (hasBuffer, rxAddress, rxSize, rxCount) = (true, this[RxPointer], this[RxMaxCount] & 0xFFFF, 0);
        Dma(rxAddress, rxSize);
    }

    private void ReturnBuffer()
    {
        if (hasBuffer)
        {
            hasBuffer = false;
            this[RxAmount] = rxCount;
            Raise(EndRx);
        }
    }

    private void EmptyFifo()
    {
        while (hasBuffer && rxCount < rxSize && fifo.TryDequeue(out var next))
        {
            Dma(rxAddress + rxCount++, 1)[0] = next;
            if (rxCount == rxSize)
            {
                ReturnBuffer();
                Shortcut(EndStartShortcut, StartRx);
                Shortcut(EndStopShortcut, StopRx);
            }
        }
    }

    private void StopReceiver()
    {
        receiverOn = false;
        UpdateLoads();
        Raise(RxTimeout);
    }

    private void RunLegacyTask(uint offset)
    {
        switch (offset)
        {
            case StartRx:
                receiverOn = true;
                receiverStop.Cancel();
                break;
            case StopRx:
                receiverStop.Set(Node.NowNs + FifoBytes * ByteNs);
                break;
            case StartTx or StopTx:
                senderOn = offset == StartTx;
                break;
        }
    }

    // A byte that is written over one still under way takes its place.
    private void StartByte()
    {
        if (senderOn && !byteSent.IsSet)
        {
            byteSent.Set(Node.NowNs + ByteNs);
        }
    }

    private void EndByte()
    {
        output.Add((byte)this[TxData], ByteNs);
        Raise(TxReady);
    }
}

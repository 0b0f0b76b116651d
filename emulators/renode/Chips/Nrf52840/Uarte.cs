using System.Collections.Generic;
using Testbed.Core;
using Testbed.Hardware;
using Testbed.Wire;

namespace Testbed.Chips.Nrf52840;

/// <summary>
/// The UART with EasyDMA, and the legacy one at the same addresses, which moves single bytes through two
/// registers. Each byte takes its time on the wire. The terminal at its other end is always clear to send.
/// </summary>
public sealed class Uarte : NordicPeripheral, IConsole, ISerialReceiver
{
    private const uint StartRx = 0x00, StopRx = 0x04, StartTx = 0x08, StopTx = 0x0C, Suspend = 0x1C;
    private const uint FlushRx = 0x2C;
    private const int Cts = 0, NotCts = 1, RxReady = 2, EndRx = 4, Error = 9, RxTimeout = 17, RxStarted = 19;
    private const int CtsShortcut = 3, NotCtsShortcut = 4, EndStartShortcut = 5, EndStopShortcut = 6;
    private const uint ErrorSource = 0x480, Enable = 0x500, BaudRate = 0x524, Config = 0x56C;
    private const uint RtsPin = 0x508, TxPin = 0x50C, CtsPin = 0x510, RxPin = 0x514;
    private const uint RxData = 0x518, TxData = 0x51C;
    private const uint RxPointer = 0x534, RxMaxCount = 0x538, RxAmount = 0x53C;
    private const uint Enabled = 8, LegacyEnabled = 4, Overrun = 1, FlowControl = 1;
    private const uint FifoBytes = 4, LegacyFifoBytes = 6, BytesThatRaiseRts = 2;

    private readonly Alarm receiverStop;
    private readonly Gpio gpio;
    private readonly UartSender sender;
    private readonly ConsoleLine line;
    private readonly Queue<byte> fifo = new();
    private bool receiverOn, hasBuffer;
    private uint rxAddress, rxSize, rxCount;

    public Uarte(Slot slot, int port) : base(slot)
    {
        Declare(
            [StartRx, StopRx, StartTx, StopTx, FlushRx],
            [Cts, NotCts, RxReady, EndRx, Error, RxTimeout, RxStarted, .. UartSender.Events],
            [EndStartShortcut, EndStopShortcut]);
        Keep(ErrorSource);
        Keep(Enable);
        Keep(RtsPin, RxPin);
        Keep(BaudRate);
        Keep(RxPointer, RxMaxCount);
        Show(RxAmount);
        Keep(UartSender.Source, UartSender.MaxCount);
        Show(UartSender.Amount);
        Keep(Config);
        DeclarePowerSwitch();
        HasLegacy = port == 0;
        if (HasLegacy)
        {
            Declare([Suspend], [], [CtsShortcut, NotCtsShortcut]);
            Keep(TxData);
        }
        gpio = Die.Find<Gpio>();
        Output = new ConsoleText(Node, port);
        sender = new UartSender(this, Output, () => ByteNs, UpdateLoads);
        line = new ConsoleLine(Node, this, gpio);
        receiverStop = Node.NewAlarm(StopReceiver);
        FollowWatchers(sender.Plan);
        SetResetValues();
        if (slot is { Cause: ResetCause.SystemOff, Before: Uarte before })
        {
            // The terminal stays on its pin, and so can wake the chip.
            (this[RxPin], this[BaudRate], Listens) = (before[RxPin], before[BaudRate], before.Listens);
        }
    }

    public ConsoleText Output { get; }
    public bool Listens { get; private set; }
    public bool IsReceiving => receiverOn && IsEnabled;
    public uint ReceivePin => this[RxPin];

    // While the UART is disabled, its RTS pin is the port's.
    public bool HoldsBack => UsesPin(RtsPin) && (IsEnabled ? !HasRoom : gpio.IsHigh(this[RtsPin]));

    // A byte has a start bit, a stop bit, and perhaps more.
    public ulong ByteNs
    {
        get
        {
            var bits = 10UL + ((this[Config] & 0xE) != 0 ? 1u : 0) + (this[Config] >> 4 & 1);
            return RateRegister.BitRate(this[BaudRate]).WholeNsIn(bits);
        }
    }

    private bool HasLegacy { get; }
    private bool IsLegacy => HasLegacy && this[Enable] == LegacyEnabled;
    private bool IsEnabled => this[Enable] == Enabled || IsLegacy;
    private bool HasRoom => receiverOn && !receiverStop.IsSet && fifo.Count < BytesThatRaiseRts;

    public void Type(byte[] bytes) => line.Type(bytes);
    public void Flush() => sender.Abandon();

    public void Receive(byte received)
    {
        if (!IsReceiving)
        {
            return;
        }
        if (fifo.Count >= (IsLegacy ? LegacyFifoBytes : FifoBytes))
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
        UpdateRts();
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
            UpdateRts();
        }
        return this[RxData];
    }

    protected override void WriteRegister(uint offset, uint value)
    {
        var wasEnabled = IsEnabled;
        base.WriteRegister(offset, offset == ErrorSource ? this[offset] & ~value : value);
        if (offset == TxData && IsLegacy)
        {
            sender.SendByte((byte)value);
        }
        else if (offset == TxData)
        {
            NoticeUnless(!IsEnabled, offset);
        }
        else if (offset == Enable)
        {
            NoticeUnless(IsEnabled || value == 0, offset);
            if (IsEnabled != wasEnabled)
            {
                OnEnableChanged();
            }
        }
        else if (offset is Config or RtsPin)
        {
            UpdateRts();
        }
    }

    protected override void RunTask(uint offset)
    {
        switch (offset)
        {
            case var _ when !IsEnabled:
                return;
            case StartRx:
                StartReceiver();
                break;
            case StopRx:
                // Bytes that are on their way still reach the FIFO, and stay there until a flush or a start.
                receiverStop.Set(Node.NowNs + FifoBytes * ByteNs);
                ReturnBuffer();
                break;
            case FlushRx when !IsLegacy:
                FlushFifo();
                break;
            case StartTx:
                sender.Start(usesDma: !IsLegacy);
                break;
            case StopTx:
                sender.Stop(usesDma: !IsLegacy);
                break;
            case Suspend when IsLegacy:
                RunTask(StopTx);
                RunTask(StopRx);
                break;
        }
        UpdateLoads();
        UpdateRts();
    }

    protected override void CatchUp() => sender.CatchUp();

    protected override void SwitchOff()
    {
        WriteRegister(Enable, 0);
        fifo.Clear();
        ClearRegisters();
        SetResetValues();
    }

    private void SetResetValues()
    {
        this[BaudRate] = 0x04000000;
        this[RtsPin] = this[TxPin] = this[CtsPin] = this[RxPin] = Gpio.NoPin;
    }

    private bool UsesPin(uint select) => IsSet(Config, FlowControl) && Gpio.IsPin(this[select]);

    private void OnEnableChanged()
    {
        gpio.Lend(this[TxPin], IsEnabled ? true : null);
        if (!IsEnabled)
        {
            sender.Disable();
            receiverStop.Cancel();
            receiverOn = hasBuffer = false;
            UpdateLoads();
        }
        Listens |= IsEnabled && Gpio.IsPin(this[RxPin]);
        if (IsEnabled && UsesPin(CtsPin))
        {
            Raise(Cts);
            Shortcut(CtsShortcut, StartRx);
        }
        UpdateRts();
    }

    private void UpdateRts()
    {
        gpio.Lend(this[RtsPin], IsEnabled && UsesPin(RtsPin) ? !HasRoom : null);
        line.Proceed();
    }

    // Each half keeps its clock from its start task to its stop task, whether or not bytes move.
    private void UpdateLoads()
    {
        Use(Load.Uart, receiverOn || sender.IsOn);
        Use(Load.Dma, !IsLegacy && (receiverOn || sender.IsTransferring));
    }

    private void StartReceiver()
    {
        receiverOn = Listens = true;
        receiverStop.Cancel();
        if (!IsLegacy)
        {
            TakeBuffer();
            Raise(RxStarted);
            EmptyFifo();
        }
    }

    // nrfx tells by RXSTARTED whether there was anything to flush.
    private void FlushFifo()
    {
        TakeBuffer();
        if (fifo.Count > 0)
        {
            Raise(RxStarted);
        }
        EmptyFifo();
        ReturnBuffer();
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
}

using System.Collections.Generic;
using Testbed.Core;

namespace Testbed.Chips.Nrf52840;

public interface ISerialReceiver
{
    bool IsReceiving { get; }

    /// <summary>Whether its RTS asks the terminal to wait.</summary>
    bool HoldsBack { get; }

    uint ReceivePin { get; }
    ulong ByteNs { get; }

    void Receive(byte received);
}

/// <summary>The wire to the console's RX pin. Bytes come at the receiver's rate, heard or not.</summary>
public sealed class ConsoleLine
{
    private readonly Node node;
    private readonly ISerialReceiver receiver;
    private readonly Gpio gpio;
    private readonly Alarm byteEnd;
    private readonly Queue<byte> waiting = new();
    private bool startBitWasHeard;

    public ConsoleLine(Node node, ISerialReceiver receiver, Gpio gpio)
    {
        (this.node, this.receiver, this.gpio) = (node, receiver, gpio);
        byteEnd = node.NewAlarm(EndByte);
    }

    public void Type(byte[] bytes)
    {
        foreach (var next in bytes)
        {
            waiting.Enqueue(next);
        }
        Proceed();
    }

    /// <summary>Starts the next byte, if one may start.</summary>
    public void Proceed()
    {
        if (waiting.Count > 0 && !byteEnd.IsSet && !receiver.HoldsBack)
        {
            startBitWasHeard = receiver.IsReceiving;
            byteEnd.Set(node.NowNs + receiver.ByteNs);
            gpio.PulseLow(receiver.ReceivePin);
        }
    }

    private void EndByte()
    {
        var (next, wasHeard) = (waiting.Dequeue(), startBitWasHeard);
        if (next < 0x80)
        {
            gpio.PulseLow(receiver.ReceivePin); // its last bit, for a pin that began to sense in mid-byte
        }
        if (wasHeard)
        {
            receiver.Receive(next);
        }
        Proceed();
    }
}

using System.Collections.Generic;
using Testbed.Core;
using Testbed.Wire;

namespace Testbed.Chips.Nrf52840;

/// <summary>The legacy SPI master, which moves single bytes through two registers. Each holds two.</summary>
public sealed class SpiMaster
{
    public const int Ready = 2;

    private const int BufferBytes = 2;

    private readonly NordicPeripheral owner;
    private readonly SpiWire wire;
    private readonly Alarm byteEnd;
    private readonly Queue<byte> sending = new(), received = new();
    private byte lastRead;

    public SpiMaster(NordicPeripheral owner, SpiWire wire) =>
        (this.owner, this.wire, byteEnd) = (owner, wire, owner.Node.NewAlarm(EndByte));

    public void Write(byte next)
    {
        if (sending.Count < BufferBytes)
        {
            sending.Enqueue(next);
            Proceed();
        }
    }

    public byte Read()
    {
        if (received.TryDequeue(out var next))
        {
            lastRead = next;
            owner.Node.Spins.Disturb();
            if (received.Count > 0)
            {
                owner.Raise(Ready);
            }
        }
        return lastRead;
    }

    public void Disable()
    {
        byteEnd.Cancel();
        sending.Clear();
        received.Clear();
    }

    private void Proceed()
    {
        if (sending.Count > 0 && !byteEnd.IsSet)
        {
            byteEnd.Set(owner.Node.NowNs + wire.NsOf(8));
        }
        owner.Use(Load.FastClock, byteEnd.IsSet);
    }

    private void EndByte()
    {
        var (answer, isFirst) = (wire.Exchange(sending.Dequeue()), received.Count == 0);
        if (received.Count < BufferBytes)
        {
            received.Enqueue(answer);
        }
        Proceed();
        if (isFirst)
        {
            owner.Raise(Ready);
        }
    }
}

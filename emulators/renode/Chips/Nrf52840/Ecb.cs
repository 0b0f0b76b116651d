using System;
using Testbed.Core;
using Testbed.Hardware;

namespace Testbed.Chips.Nrf52840;

/// <summary>Encrypts one block. Its key, clear text and cipher text lie in a row in RAM.</summary>
public sealed class Ecb : NordicPeripheral
{
    private const uint Start = 0x00, Stop = 0x04, DataPointer = 0x504;
    private const int Ended = 0, Failed = 1;

    private readonly Alarm done;
    private byte[] result = [];
    private uint resultAddress;

    public Ecb(Slot slot) : base(slot)
    {
        Declare([Start, Stop], [Ended, Failed]);
        Keep(DataPointer);
        done = Node.NewAlarm(End);
    }

    /// <summary>The CCM and the AAR take the AES core from it.</summary>
    public void Abort()
    {
        if (done.IsSet)
        {
            done.Cancel();
            UseDma(false);
            Raise(Failed);
        }
    }

    protected override void RunTask(uint offset)
    {
        if (offset == Stop)
        {
            Abort();
        }
        else if (!done.IsSet)
        {
            var input = Dma(this[DataPointer], 2 * AesBlock.Bytes);
            result = new AesBlock(input).Apply(input[AesBlock.Bytes..]);
            resultAddress = this[DataPointer] + 2 * AesBlock.Bytes;
            done.Set(Node.NowNs + AesBlock.Ns);
            UseDma(true);
        }
    }

    private void End()
    {
        result.CopyTo(Dma(resultAddress, AesBlock.Bytes));
        UseDma(false);
        Raise(Ended);
    }
}

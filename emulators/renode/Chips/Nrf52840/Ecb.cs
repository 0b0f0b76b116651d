using System.Runtime.Intrinsics;
using Testbed.Core;
using Testbed.Hardware;

namespace Testbed.Chips.Nrf52840;

/// <summary>Encrypts one block. Its key, clear text and cipher text lie in a row in RAM.</summary>
public sealed class Ecb : NordicPeripheral
{
    private const uint Start = 0x00, Stop = 0x04, DataPointer = 0x504;
    private const int Ended = 0, Failed = 1;

    // Firmware that polls ENDECB ends the block with that access, which spares the core a stop.
    private const ulong SlackNs = 1_000;

    private readonly Alarm done;
    private AesBlock? aes;
    private Vector128<byte> result;
    private uint resultAddress;

    public Ecb(Slot slot) : base(slot)
    {
        Declare([Start, Stop], [Ended, Failed]);
        Keep(DataPointer);
        done = Node.NewAlarm(End);
        FollowWatchers(() => AwaitEnd(done.AtNs));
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
            aes = aes?.HasKey(input) == true ? aes : new AesBlock(input);
            result = aes.Apply(Vector128.Create<byte>(input[AesBlock.Bytes..]));
            resultAddress = this[DataPointer] + 2 * AesBlock.Bytes;
            AwaitEnd(Node.NowNs + AesBlock.Ns);
            UseDma(true);
        }
    }

    private void AwaitEnd(ulong endNs) => done.Set(endNs, IsWatched(Ended) && !ActsOn(Ended) ? SlackNs : 0);

    private void End()
    {
        result.CopyTo(Dma(resultAddress, AesBlock.Bytes));
        UseDma(false);
        Raise(Ended);
    }
}

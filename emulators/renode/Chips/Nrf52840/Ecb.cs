using System;
using Org.BouncyCastle.Crypto.Engines;
using Org.BouncyCastle.Crypto.Parameters;
using Testbed.Core;
using Testbed.Hardware;

namespace Testbed.Chips.Nrf52840;

/// <summary>Encrypts one block with AES-128. Its key, clear text and cipher text lie in a row in RAM.</summary>
public sealed class Ecb : NordicPeripheral
{
    private const uint Start = 0x00, Stop = 0x04, DataPointer = 0x504;
    private const int Ended = 0, Failed = 1, BlockBytes = 16;
    private const ulong BlockNs = 7_200; // product specification, tECB

    private readonly Alarm done;
    private readonly AesEngine cipher = new();
    private readonly byte[] block = new byte[BlockBytes];
    private uint resultAddress;

    public Ecb(Slot slot) : base(slot)
    {
        Declare([Start, Stop], [Ended, Failed]);
        Keep(DataPointer);
        done = Node.NewAlarm(End);
    }

    protected override void RunTask(uint offset)
    {
        if (offset == Start && !done.IsSet)
        {
            var input = Dma(this[DataPointer], 2 * BlockBytes).ToArray();
            cipher.Init(true, new KeyParameter(input, 0, BlockBytes));
            cipher.ProcessBlock(input, BlockBytes, block, 0);
            resultAddress = this[DataPointer] + 2 * BlockBytes;
            done.Set(Node.NowNs + BlockNs);
        }
        else if (offset == Stop && done.IsSet)
        {
            done.Cancel();
            Raise(Failed);
        }
    }

    private void End()
    {
        block.CopyTo(Dma(resultAddress, BlockBytes));
        Raise(Ended);
    }
}

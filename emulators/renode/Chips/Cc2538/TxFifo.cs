using System;
using Testbed.Hardware;
using static Testbed.Chips.Cc2538.RadioBit;
using static Testbed.Chips.Cc2538.RadioRegister;

namespace Testbed.Chips.Cc2538;

/// <summary>The TX FIFO, in the RF core's RAM. Its first byte is the frame's length.</summary>
public sealed class TxFifo(Registers registers, RadioFlags flags)
{
    private const int Bytes = 128;

    public uint Count { get; private set; }
    public int PsduBytes => (int)registers[TxRam] & 0x7F;
    public bool HasWholeFrame => Count >= 1 + Math.Max(PsduBytes - Antenna.FcsBytes, 0);

    public void Put(uint next)
    {
        if (Count < Bytes)
        {
            registers[TxRam + 4 * Count++] = next;
        }
        else
        {
            flags.Raise(RfErrF, TxOverflow);
        }
    }

    public void CopyTo(Span<byte> psdu)
    {
        for (var index = 0; index < psdu.Length; index++)
        {
            psdu[index] = (byte)registers[TxRam + 4 * (uint)(1 + index)];
        }
    }

    public void Flush() => Count = 0;
}

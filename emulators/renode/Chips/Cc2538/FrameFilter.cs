using System;
using System.Numerics;
using Testbed.Hardware;
using static Testbed.Chips.Cc2538.RadioBit;
using static Testbed.Chips.Cc2538.RadioRegister;
using static Testbed.Hardware.Registers;

namespace Testbed.Chips.Cc2538;

/// <summary>The RF core's frame filtering and source address matching.</summary>
public sealed class FrameFilter(Registers registers)
{
    public const uint NoMatch = 0x3F, PendsMatch = 0x40;

    private const uint Broadcast = 0xFFFF, ExtendedMatch = 0x20, ShortEntries = 24;
    private const int ShortestAddressedBytes = 9;

    public bool Accepts(FrameHeader header) =>
        header.IsWellFormed && header.Version <= (registers[FrmFilt0] >> 2 & 3) && IsForUs(header) &&
        SuitsItsType(header);

    private bool IsForUs(FrameHeader header) =>
        header.TargetBytes == 0 ||
        ((header.TargetPan == Broadcast || header.TargetPan == Number(PanId, 2)) &&
         (header.TargetBytes == 8 ? header.Target == Number(ExtAddr, 8)
                                  : header.Target == Broadcast || header.Target == Number(ShortAddr, 2)));

    private bool SuitsItsType(FrameHeader header)
    {
        var type = (registers[FrmFilt1] >> 1 & 3) switch
        {
            0 => header.Type,
            1 => header.Type ^ 4,
            2 => header.Type & 3,
            _ => header.Type | 4,
        };
        var isOurPan = header.SourceBytes > 0 && header.SourcePan == Number(PanId, 2);
        return registers.IsSet(FrmFilt1, 8u << Math.Min(type, 4)) && type switch
        {
            FrameHeader.AckType => header.PsduBytes == FrameHeader.AckBytes,
            _ when header.PsduBytes < ShortestAddressedBytes => false,
            FrameHeader.BeaconType => header is { TargetBytes: 0, SourceBytes: > 0 } &&
                                      (isOurPan || Number(PanId, 2) == Broadcast),
            FrameHeader.DataType or FrameHeader.CommandType =>
                header.TargetBytes > 0 || (isOurPan && registers.IsSet(FrmFilt0, Coordinator)),
            _ => true,
        };
    }

    /// <summary>
    /// Gives the flags to raise. The table holds 24 pairs of a PAN and a short address, and an extended
    /// address takes the place of two.
    /// </summary>
    public uint MatchSource(FrameHeader header)
    {
        if (!registers.IsSet(SrcMatch, MatchOn))
        {
            return 0;
        }
        var isExtended = header.SourceBytes == 8;
        var wanted = isExtended ? header.Source : header.Source << 16 | header.SourcePan;
        var (enabled, places, found) =
            (Number(isExtended ? SrcExtEn : SrcShortEn, 3), isExtended ? 2u : 1, 0u);
        for (var place = 0u; place < ShortEntries && header.SourceBytes > 0; place += places)
        {
            var matches =
                (enabled >> (int)place & 1) != 0 && Number(SourceTable + 16 * place, 4 * places) == wanted;
            found |= Bit(matches, 2 * places - 1 << (int)place);
        }
        for (var part = 0; part < 3; part++)
        {
            registers[SrcResMask + 4 * (uint)part] = found >> 8 * part & 0xFF;
        }
        if (found != 0)
        {
            var pending = isExtended ? Number(SrcExtPendEn, 3) & 0x555555 : Number(SrcShortPendEn, 3);
            var pends = registers.IsSet(SrcMatch, AutoPend) && (found & pending) != 0 &&
                        (header.IsDataRequest || !registers.IsSet(SrcMatch, PendsDataRequestsOnly));
            registers[SrcResIndex] = (uint)BitOperations.TrailingZeroCount(found) / places |
                                Bit(isExtended, ExtendedMatch) | Bit(pends, PendsMatch);
        }
        return MatchDone | Bit(found != 0, MatchFound);
    }

    private ulong Number(uint offset, uint bytes)
    {
        var number = 0UL;
        for (var index = 0u; index < bytes; index++)
        {
            number |= (ulong)registers[offset + 4 * index] << 8 * (int)index;
        }
        return number;
    }
}

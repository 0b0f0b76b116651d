using System;
using Testbed.Hardware;

namespace Testbed.Chips.Cc2538;

/// <summary>A MAC header, as IEEE 802.15.4-2006, 7.2.1 lays it out. The chip knows no later one.</summary>
public readonly struct FrameHeader(byte[] psdu, int psduBytes)
{
    public const int BeaconType = 0, DataType = 1, AckType = 2, CommandType = 3;
    public const int AckBytes = 5;

    private const int DataRequest = 4;

    public int PsduBytes => psduBytes;
    public int Type => psdu[0] & 7;
    public int Version => psdu[1] >> 4 & 3;
    public bool AsksForAck => (psdu[0] & 0x20) != 0;
    public bool IsWellFormed => psduBytes >= Bytes + Antenna.FcsBytes && TargetMode != 1 && SourceMode != 1;
    public int TargetBytes => AddressBytes(TargetMode);
    public int SourceBytes => AddressBytes(SourceMode);
    public int Bytes => SourceAt + SourceBytes;

    public ulong TargetPan => Field(3, 2);
    public ulong Target => Field(5, TargetBytes);
    public ulong SourcePan => HasSourcePan ? Field(SourceAt - 2, 2) : TargetPan;
    public ulong Source => Field(SourceAt, SourceBytes);

    public bool IsDataRequest => Type == CommandType && psdu[Bytes + SecurityBytes] == DataRequest;

    private int TargetMode => psdu[1] >> 2 & 3;
    private int SourceMode => psdu[1] >> 6;
    private bool HasSourcePan => SourceBytes > 0 && ((psdu[0] & 0x40) == 0 || TargetBytes == 0);
    private int SourceAt => 3 + (TargetBytes > 0 ? 2 + TargetBytes : 0) + (HasSourcePan ? 2 : 0);
    private int SecurityBytes => (psdu[0] & 8) == 0 ? 0 : 5 + Math.Max(4 * (psdu[Bytes] >> 3 & 3) - 3, 0);

    private static int AddressBytes(int mode) => mode switch
    {
        2 => 2,
        3 => 8,
        _ => 0,
    };

    private ulong Field(int at, int count) =>
        BitConverter.ToUInt64(psdu, at) & ulong.MaxValue >> 64 - 8 * count;
}

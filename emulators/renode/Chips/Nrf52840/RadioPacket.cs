using System;
using Testbed.Core;
using Testbed.Core.Loops;
using Testbed.Hardware;
using Testbed.Wire;
using static Testbed.Chips.Nrf52840.RadioRegister;

namespace Testbed.Chips.Nrf52840;

/// <summary>
/// The RADIO's EasyDMA. It reads each byte as its first bit goes out, and writes each when its last has come.
///
/// The air is told a whole frame at its start, and again only if RAM turns out to differ. While the core
/// sleeps nothing looks at the packet or changes it, so its bytes then need no alarm each.
/// </summary>
public sealed class RadioPacket
{
    private const int MaxPsduBytes = 127;
    private const uint CountsCrc = 1 << 26;

    private readonly NordicPeripheral radio;
    private readonly Node node;
    private readonly Antenna antenna;
    private readonly Alarm nextByte;
    private readonly byte[] packet = new byte[1 + MaxPsduBytes]; // the length as RAM has it, then the PSDU
    private Direction direction;
    private uint address;
    private int maxPayloadBytes, uncountedBytes, movedBytes;
    private ulong firstByteNs;
    private bool coreIsAwake;

    public RadioPacket(NordicPeripheral radio)
    {
        (this.radio, node, antenna) = (radio, radio.Node, radio.Die.Antenna);
        nextByte = node.NewAlarm(MoveByte);
        nextByte.UsedRam = UsedRam;
    }

    private enum Direction
    {
        None,
        Sending,
        Receiving,
    }

    public int PsduBytes { get; private set; }
    public int PayloadBytes => Math.Max(PsduBytes - Antenna.FcsBytes, 0);

    // MAXLEN does not count the CRC (BabbleSim's NHW_RADIO.c, note 10).
    public bool IsTooLong => PayloadBytes > maxPayloadBytes;
    public bool HasFcs => PsduBytes >= Antenna.FcsBytes;
    public uint Fcs => HasFcs ? BitConverter.ToUInt16(packet, 1 + PayloadBytes) : 0u;

    /// <summary>The length and the three bytes after it, with the first lowest.</summary>
    public uint FirstWord => BitConverter.ToUInt32(packet);

    private int BytesInRam => 1 + Math.Min(PayloadBytes, maxPayloadBytes);
    private Span<byte> Psdu => packet.AsSpan(1, PsduBytes);

    private int DueBytes => node.NowNs < firstByteNs
        ? 0
        : (int)Math.Min((node.NowNs - firstByteNs) / Antenna.ByteNs + 1, (ulong)BytesInRam);

    /// <summary>From now on the firmware may set the registers for the next packet.</summary>
    public void Start()
    {
        address = radio.Registers[PacketPtr];
        maxPayloadBytes = (int)(radio.Registers[Pcnf1] & 0xFF);
        uncountedBytes = radio.Registers.IsSet(Pcnf0, CountsCrc) ? 0 : Antenna.FcsBytes;
        radio.Dma(address, 1); // a bad pointer fails here, in the function that gave it
    }

    public Span<byte> InRam(int count) => radio.Dma(address, (uint)count);

    public void Send(int powerDbm)
    {
        Begin(Direction.Sending, node.NowNs + Antenna.SyncHeaderNs);
        ReadLength();
        InRam(BytesInRam).CopyTo(packet);
        antenna.Transmit(Psdu, powerDbm);
        nextByte.Set(firstByteNs);
    }

    public void Receive(ulong startNs, ReadOnlySpan<byte> psdu)
    {
        Begin(Direction.Receiving, startNs + Antenna.HeaderNs);
        Amend(psdu);
        AwaitNextByte();
    }

    public void Amend(ReadOnlySpan<byte> psdu)
    {
        if (direction == Direction.Receiving)
        {
            PsduBytes = psdu.Length;
            packet[0] = (byte)Math.Max(PsduBytes - uncountedBytes, 0);
            psdu.CopyTo(Psdu);
        }
    }

    public void StoreArrivedBytes()
    {
        if (direction == Direction.Receiving && DueBytes is var due && due > movedBytes)
        {
            packet.AsSpan(movedBytes..due).CopyTo(InRam(due)[movedBytes..]);
            movedBytes = due;
        }
    }

    /// <summary>The air tells only now that the frame was damaged, and not where.</summary>
    public void EndReception(bool isIntact, byte linkQuality)
    {
        if (!isIntact && BytesInRam > 1)
        {
            InRam(BytesInRam)[^1] = (byte)~packet[BytesInRam - 1];
        }
        if (HasFcs && !IsTooLong)
        {
            InRam(BytesInRam + 1)[^1] = linkQuality;
        }
    }

    public void Stop()
    {
        StoreArrivedBytes();
        direction = Direction.None;
        nextByte.Cancel();
    }

    public void OnSleep() => coreIsAwake = false;

    public void OnWake()
    {
        coreIsAwake = true;
        if (direction == Direction.Receiving)
        {
            StoreArrivedBytes();
            AwaitNextByte();
        }
        else if (direction == Direction.Sending && !nextByte.IsSet)
        {
            movedBytes = DueBytes; // they were read ahead when the core had gone to sleep
            AwaitNextByte();
        }
    }

    private void Begin(Direction next, ulong firstNs) =>
        (direction, firstByteNs, movedBytes) = (next, firstNs, 0);

    // A byte that differs from what the air was told must be read on time.
    private Cell? UsedRam()
    {
        var ram = node.Core.Memory(address, (uint)packet.Length);
        var rest = movedBytes..Math.Max(BytesInRam, movedBytes);
        var isSettled = !ram.IsEmpty && (direction == Direction.Receiving ||
            (movedBytes > 0 && ram[rest].SequenceEqual(packet.AsSpan(rest))));
        return isSettled ? new Cell(address, (uint)packet.Length) : null;
    }

    private void MoveByte()
    {
        if (direction == Direction.Sending)
        {
            ReadDueBytes();
        }
        StoreArrivedBytes();
        AwaitNextByte();
    }

    private void AwaitNextByte() => nextByte.Set(
        coreIsAwake && movedBytes < BytesInRam
            ? firstByteNs + (ulong)movedBytes * Antenna.ByteNs
            : Protocol.NeverNs);

    private void ReadLength()
    {
        var wanted = Math.Min((InRam(1)[0] & MaxPsduBytes) + uncountedBytes, MaxPsduBytes);
        PsduBytes = Math.Min(wanted, maxPayloadBytes + Antenna.FcsBytes);
    }

    private void ReadDueBytes()
    {
        var toldBytes = PsduBytes;
        if (movedBytes == 0)
        {
            ReadLength();
        }
        var due = DueBytes;
        var ram = InRam(BytesInRam);
        var certain = movedBytes..(coreIsAwake ? due : ram.Length);
        if (PsduBytes != toldBytes || !ram[certain].SequenceEqual(packet.AsSpan(certain)))
        {
            ram[movedBytes..].CopyTo(packet.AsSpan(movedBytes));
            antenna.Amend(Psdu);
        }
        movedBytes = due;
    }
}

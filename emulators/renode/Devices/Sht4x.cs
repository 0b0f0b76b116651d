using System;
using System.Collections.Generic;
using Testbed.Hardware;

namespace Testbed.Devices;

/// <summary>Sensirion's sensor of temperature in °C and relative humidity in %. It has no noise.</summary>
[Named("sht4x")]
public sealed class Sht4x : Device, II2cDevice
{
    private const byte MeasureHigh = 0xFD, MeasureMedium = 0xF6, MeasureLow = 0xE0, SoftReset = 0x94;
    private const byte ReadSerial = 0x89;
    private const uint Serial = 0x12345678;
    private const byte CrcPolynomial = 0x31, CrcStart = 0xFF;

    // The longest tMEAS: data sheet 7.3, table 5, as the driver ph-sht4x-hts quotes it. Zephyr's sht4x.h
    // has the same, and Sensirion's own embedded-i2c-sht4x waits 10, 5 and 2 ms.
    private const ulong HighNs = 8_300_000, MediumNs = 4_500_000, LowNs = 1_600_000;

    // tSR, from the same quote and Zephyr's header. For tPU, Zephyr's driver waits as long after power-up.
    private const ulong ResetNs = 1_000_000;

    // The data sheet's typical currents: from its front page, and as fredscave.com quotes it.
    private const double IdleUa = 0.08, MeasuringUa = 320;

    private readonly Queue<byte> result = new();
    private ulong busyUntilNs;

    public Sht4x(DeviceSetup setup) : base(setup)
    {
        (Inputs["temperature"], Inputs["humidity"]) = (25, 50);
        setup.I2c("bus").Attach(this, setup.Take("address", 0x44));
        Current.Rest(IdleUa);
    }

    public override void PowerOn() => Begin(ResetNs);

    // It never stretches the clock. While it is busy, or has nothing to be read, it does not answer.
    public bool Start(bool isRead) => NowNs >= busyUntilNs && (!isRead || result.Count > 0);

    public byte Read() => result.TryDequeue(out var next) ? next : byte.MaxValue;

    public bool Write(byte sent)
    {
        switch (sent)
        {
            case var _ when NowNs < busyUntilNs:
                return false;
            case MeasureHigh or MeasureMedium or MeasureLow:
                Begin(sent == MeasureHigh ? HighNs : sent == MeasureMedium ? MediumNs : LowNs);
                Current.Work(MeasuringUa, busyUntilNs - NowNs);
                AddShare((Inputs["temperature"] + 45) / 175);
                AddShare((Inputs["humidity"] + 6) / 125);
                return true;
            case ReadSerial:
                Begin(0);
                AddWord((ushort)(Serial >> 16));
                AddWord((ushort)(Serial & ushort.MaxValue));
                return true;
            case SoftReset:
                Begin(ResetNs);
                return true;
            default:
                NoticeUnmodelled(sent);
                return false;
        }
    }

    private void Begin(ulong durationNs)
    {
        busyUntilNs = NowNs + durationNs;
        result.Clear();
    }

    private void AddShare(double ofRange) =>
        AddWord((ushort)Math.Round(Math.Clamp(ofRange, 0, 1) * ushort.MaxValue));

    private void AddWord(ushort word)
    {
        var crc = CrcStart;
        foreach (var part in (byte[])[(byte)(word >> 8), (byte)word])
        {
            result.Enqueue(part);
            crc ^= part;
            for (var bit = 0; bit < 8; bit++)
            {
                crc = (byte)(crc << 1 ^ (crc >> 7) * CrcPolynomial);
            }
        }
        result.Enqueue(crc);
    }
}

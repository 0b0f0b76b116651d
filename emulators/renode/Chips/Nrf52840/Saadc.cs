using System;
using System.Buffers.Binary;
using Testbed.Core;
using Testbed.Hardware;
using Testbed.Wire;

namespace Testbed.Chips.Nrf52840;

/// <summary>The ADC. One SAMPLE converts each channel that has a positive input, in their order.</summary>
public sealed class Saadc : NordicPeripheral
{
    private const uint Start = 0x00, Sample = 0x04, Stop = 0x08, Calibrate = 0x0C;
    private const int Started = 0, End = 1, Done = 2, ResultDone = 3, Calibrated = 4, Stopped = 5;
    private const int FirstAboveLimit = 6, FirstBelowLimit = 7;
    private const uint Status = 0x400, Enable = 0x500, Resolution = 0x5F0, Oversample = 0x5F4, Rate = 0x5F8;
    private const uint Positive = 0x510, Negative = 0x514, Config = 0x518, Limits = 0x51C, Stride = 0x10;
    private const uint Pointer = 0x62C, MaxCount = 0x630, Amount = 0x634;
    private const uint FirstTrim = 0x640, LastTrim = 0x648; // nrfx saves these for anomaly 212
    private const uint Channels = 8, InputBits = 0x1F, Burst = 1 << 24, ByTimer = 1 << 12;
    private const uint LeastRateTicks = 80, MostOversampleBits = 8;

    // The specification's limit for tCONV, as recalled. The calibration's time is assumed: none was found.
    private const ulong ConversionNs = 2_000, CalibrationNs = 100_000;

    private static readonly ulong[] AcquisitionNs = [3_000, 5_000, 10_000, 15_000, 20_000, 40_000]; // TACQ

    private readonly AnalogInputs inputs;
    private readonly Oscillator clock;
    private readonly Alarm converted, calibrated, timer;
    private bool hasBuffer;
    private uint address, size, channel;
    private int sum, summed;
    private ulong timerTick;

    public Saadc(Slot slot) : base(slot)
    {
        Declare([Start, Sample, Stop, Calibrate], [Started, End, Done, ResultDone, Calibrated, Stopped]);
        for (var number = 0; number < Channels; number++)
        {
            Declare([], [FirstAboveLimit + 2 * number, FirstBelowLimit + 2 * number]);
        }
        Show(Status);
        Keep(Enable);
        Keep(Positive, Limits + Stride * (Channels - 1));
        Keep(Resolution, Rate);
        Keep(Pointer, MaxCount);
        Show(Amount);
        Disregard(FirstTrim, LastTrim);
        DeclarePowerSwitch();
        inputs = new AnalogInputs(Die.Terminals);
        clock = Die.NewFastClock(Frequency.Hertz(16_000_000));
        (converted, calibrated) = (Node.NewAlarm(EndConversion), Node.NewAlarm(EndCalibration));
        timer = Node.NewAlarm(OnTimer);
        SetResetValues();
    }

    private int SamplesInResult => 1 << (int)Math.Min(this[Oversample] & 0xF, MostOversampleBits);
    private bool Scans => ChannelFrom(ChannelFrom(0) + 1) < Channels;

    protected override void RunTask(uint offset)
    {
        switch (offset)
        {
            case Stop:
                var hadBuffer = hasBuffer;
                Halt();
                if (hadBuffer)
                {
                    Raise(End);
                }
                Raise(Stopped);
                break;
            case var _ when !IsSet(Enable, 1):
                break;
            case Start:
                (hasBuffer, address, size, this[Amount]) = (true, this[Pointer], this[MaxCount] & 0x7FFF, 0);
                Dma(address, 2 * size);
                Raise(Started);
                break;
            case Sample when !IsSet(Rate, ByTimer):
                BeginScan();
                break;
            case Sample when !timer.IsSet:
                NoticeUnless(!Scans && (this[Rate] & 0x7FF) >= LeastRateTicks, Rate);
                timerTick = clock.Ticks;
                OnTimer();
                break;
            case Calibrate:
                calibrated.Set(Node.NowNs + CalibrationNs);
                break;
        }
        UpdateStatus();
    }

    protected override void WriteRegister(uint offset, uint value)
    {
        base.WriteRegister(offset, value);
        if (offset is >= Positive and < Positive + Stride * Channels && offset % Stride < Config % Stride)
        {
            NoticeUnless(AnalogInputs.Has(value & InputBits), offset);
        }
        else if (offset == Enable && !IsSet(Enable, 1))
        {
            Halt();
        }
    }

    protected override void SwitchOff()
    {
        Halt();
        ClearRegisters();
        SetResetValues();
    }

    private void SetResetValues()
    {
        this[Resolution] = 1;
        for (var number = 0u; number < Channels; number++)
        {
            (this[Config + Stride * number], this[Limits + Stride * number]) = (0x00020000, 0x7FFF8000);
        }
    }

    private uint Own(uint register) => this[register + Stride * channel];

    private uint ChannelFrom(uint number)
    {
        while (number < Channels &&
               (this[Positive + Stride * number] & InputBits) == AnalogInputs.Unconnected)
        {
            number++;
        }
        return number;
    }

    private void Halt()
    {
        converted.Cancel();
        calibrated.Cancel();
        timer.Cancel();
        (hasBuffer, sum, summed) = (false, 0, 0);
        UpdateStatus();
    }

    private void UpdateStatus()
    {
        this[Status] = Bit(converted.IsSet || calibrated.IsSet, 1);
        Use(Load.Adc, hasBuffer || timer.IsSet || this[Status] != 0);
    }

    private void OnTimer()
    {
        if (IsSet(Rate, ByTimer))
        {
            timerTick += Math.Max(this[Rate] & 0x7FF, LeastRateTicks);
            timer.Set(clock.TimeOf(timerTick));
            BeginScan();
        }
        UpdateStatus();
    }

    // A SAMPLE that comes too soon is lost.
    private void BeginScan()
    {
        converted.FireIfDue(Node.NowNs);
        if (!converted.IsSet)
        {
            BeginConversion(ChannelFrom(0));
        }
    }

    private void BeginConversion(uint number)
    {
        if (number < Channels)
        {
            channel = number;
            var acquisitionNs = AcquisitionNs[Math.Min(Own(Config) >> 16 & 7, AcquisitionNs.Length - 1)];
            converted.Set(Node.NowNs + acquisitionNs + ConversionNs);
        }
    }

    // There is one sum for all channels, so oversampling mixes them unless each has its samples in a burst.
    private void EndConversion()
    {
        var (own, bits) = (channel, 8 + 2 * (int)(this[Resolution] & 3));
        sum += inputs.Convert(Own(Positive) & InputBits, Own(Negative) & InputBits, Own(Config), bits);
        var isWhole = ++summed >= SamplesInResult;
        var result = (short)Math.Round((double)sum / summed);
        (sum, summed) = isWhole ? (0, 0) : (sum, summed);
        BeginConversion(!isWhole && (Own(Config) & Burst) != 0 ? own : ChannelFrom(own + 1));
        Raise(Done);
        if (isWhole)
        {
            Deliver(own, result);
        }
        UpdateStatus();
    }

    private void Deliver(uint number, short result)
    {
        Raise(ResultDone);
        var limits = this[Limits + Stride * number];
        if (result >= (short)(limits >> 16))
        {
            Raise(FirstAboveLimit + 2 * (int)number);
        }
        if (result <= (short)limits)
        {
            Raise(FirstBelowLimit + 2 * (int)number);
        }
        if (hasBuffer && this[Amount] < size)
        {
            BinaryPrimitives.WriteInt16LittleEndian(Dma(address + 2 * this[Amount]++, 2), result);
            if (this[Amount] == size)
            {
                hasBuffer = false;
                Raise(End);
            }
        }
    }

    private void EndCalibration()
    {
        UpdateStatus();
        Raise(Calibrated);
    }
}

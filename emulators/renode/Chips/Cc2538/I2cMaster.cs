using Testbed.Core;
using Testbed.Hardware;

namespace Testbed.Chips.Cc2538;

/// <summary>The I²C master. Each command moves one byte, with a start before or a stop after it.</summary>
public sealed class I2cMaster : Peripheral
{
    private const uint Address = 0x00, Command = 0x04, Data = 0x08, Period = 0x0C, Mask = 0x10, Flag = 0x14;
    private const uint Masked = 0x18, Clear = 0x1C, Config = 0x20;
    private const uint Run = 1, Start = 2, Stop = 4, Reads = 1;
    private const uint Busy = 1, Error = 2, AddressRefused = 4, DataRefused = 8, Idle = 0x20, BusBusy = 0x40;
    private const uint LoopsBack = 1, MasterOn = 0x10, SlaveOn = 0x20;

    // TI's register description: a bit has 6 low and 4 high periods, each of 2 * (1 + TPR) cycles.
    private const uint CyclesInBit = 20, BitsInByte = 9;

    private readonly SystemControl system;
    private readonly I2c bus;
    private readonly Alarm addressEnd, dataEnd, stopEnd;
    private II2cDevice? device;
    private uint errors;
    private bool holdsBus, isReading, stops;

    public I2cMaster(Slot slot) : base(slot)
    {
        (system, bus) = (Die.Find<SystemControl>(), Die.Terminals.I2c("i2c0"));
        Keep(Address);
        Keep(Data, Mask);
        Show(Flag, Clear);
        Keep(Config);
        addressEnd = Node.NewAlarm(EndAddress);
        dataEnd = Node.NewAlarm(EndData);
        stopEnd = Node.NewAlarm(EndStop);
        system.OnReset(SystemControl.I2cResets, 1, Reset);
        this[Period] = 1;
    }

    private bool IsBusy => addressEnd.IsSet || dataEnd.IsSet || stopEnd.IsSet;

    public override uint Read(uint offset) => offset switch
    {
        Command => Bit(IsBusy, Busy) | errors | Bit(errors != 0, Error) | (holdsBus ? BusBusy : Idle),
        Masked => this[Flag] & this[Mask],
        _ => base.Read(offset),
    };

    public override void Write(uint offset, uint value)
    {
        if (offset != Command)
        {
            base.Write(offset, value & 0xFF);
        }
        else if (IsSet(Config, MasterOn) && !IsBusy)
        {
            Begin(value);
        }
        NoticeUnless(offset != Config || (value & (LoopsBack | SlaveOn)) == 0, offset);
        SetFlag(this[Flag] & ~Bit(offset == Clear, value));
    }

    private void Reset()
    {
        Registers.Clear();
        addressEnd.Cancel();
        dataEnd.Cancel();
        stopEnd.Cancel();
        (this[Period], device, errors, holdsBus) = (1, null, 0, false);
        SetFlag(0);
    }

    private void SetFlag(uint flag)
    {
        this[Flag] = flag;
        Node.Interrupts.SetLine(Interrupts[0], IsSet(Flag, this[Mask]));
    }

    private ulong TimeAfter(uint bits)
    {
        var cycles = bits * CyclesInBit * (1 + (this[Period] & 0x7F));
        return Node.NowNs + system.FrequencyOf(ioClock: false).NsToReach(cycles);
    }

    private void Begin(uint command)
    {
        stops = (command & Stop) != 0;
        if ((command & (Run | Start)) == (Run | Start))
        {
            (errors, holdsBus, isReading) = (0, true, IsSet(Address, Reads));
            addressEnd.Set(TimeAfter(1 + BitsInByte));
        }
        else if (holdsBus && (command & Run) != 0)
        {
            errors = 0;
            dataEnd.Set(TimeAfter(BitsInByte));
        }
        else if (holdsBus && stops)
        {
            stopEnd.Set(TimeAfter(1));
        }
    }

    private void EndAddress()
    {
        device = bus.Start((int)(this[Address] >> 1), isReading);
        if (device == null)
        {
            errors = AddressRefused;
            Finish();
        }
        else
        {
            dataEnd.Set(TimeAfter(BitsInByte));
        }
    }

    private void EndData()
    {
        if (isReading)
        {
            this[Data] = device?.Read() ?? 0xFF;
        }
        else if (device?.Write((byte)this[Data]) != true)
        {
            errors = DataRefused;
        }
        Finish();
    }

    private void Finish()
    {
        if (stops)
        {
            stopEnd.Set(TimeAfter(1));
        }
        else
        {
            SetFlag(1);
        }
    }

    private void EndStop()
    {
        (device, holdsBus) = (null, false);
        SetFlag(1);
    }
}

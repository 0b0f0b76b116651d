using System.Collections.Generic;
using System.Linq;
using Testbed.Hardware;

namespace Testbed.Devices;

/// <summary>
/// A device that a user describes. On either bus a transfer begins with a register's address, and the data
/// follow. Each register is an input, which is NaN while nothing feeds it.
/// </summary>
[Named("register_map")]
public sealed class RegisterMap : Device, II2cDevice, ISpiDevice
{
    private readonly MappedRegister[] registers;
    private readonly Dictionary<uint, (MappedRegister Register, int FirstByte)> byAddress = [];
    private readonly Format format;
    private readonly IPin? interrupt;
    private readonly bool interruptsHigh;
    private readonly double restingUa;
    private uint pointer, flags;
    private int heardBytes, movedBytes; // of the transfer, and at the pointer

    public RegisterMap(DeviceSetup setup) : base(setup)
    {
        registers = setup.Take<MappedRegister[]>("registers", []);
        format = setup.Take("format", new Format());
        (interruptsHigh, restingUa) = (setup.Take("active_high", false), setup.Take("current_ua", 0.0));
        interrupt = setup.Has("interrupt") ? setup.Pin("interrupt") : null;
        foreach (var register in registers)
        {
            (Inputs[register.Name], register.Stored) = (double.NaN, register.Reset);
            for (var place = 0; place < (format.AddressesBytes ? register.Bytes : 1); place++)
            {
                byAddress[(register.At + (uint)place) & ~format.Flags] = (register, place);
            }
        }
        if (setup.Has("select"))
        {
            setup.Spi("bus").Attach(this, setup.Pin("select"));
        }
        else
        {
            setup.I2c("bus").Attach(this, setup.Take("address", 0));
        }
    }

    private bool Increments =>
        format.IncrementFlag == 0 ? format.Increments : (flags & format.IncrementFlag) != 0;

    private bool IsSpiRead =>
        format.WriteFlag == 0 ? (flags & format.ReadFlag) != 0 : (flags & format.WriteFlag) == 0;

    public override void PowerOn()
    {
        (pointer, flags, heardBytes, movedBytes) = (0, 0, 0, 0);
        foreach (var register in registers)
        {
            Store(register, register.Reset);
        }
        Current.Rest(CurrentUa());
        Interrupt(false);
    }

    public bool Start(bool isRead)
    {
        (heardBytes, movedBytes) = (0, 0);
        Latch();
        return true;
    }

    public bool Write(byte sent)
    {
        if (heardBytes < format.AddressBytes)
        {
            HearAddress(sent);
        }
        else if (Next() is (var register, var shift) && !register.IsReadOnly)
        {
            // A register that has one address takes its value when the last byte has come.
            var before = format.AddressesBytes || movedBytes == 1 ? register.Stored : register.Latched;
            register.Latched = before & ~(0xFFu << shift) | (uint)sent << shift;
            if (movedBytes == 0)
            {
                Store(register, register.Latched & ~register.SelfClearing);
            }
        }
        return true;
    }

    public byte Read()
    {
        if (Next() is not (var register, var shift))
        {
            return 0;
        }
        if (!double.IsNaN(Inputs[register.Name]))
        {
            Interrupt(false);
        }
        return (byte)(register.Latched >> shift);
    }

    public byte Exchange(byte sent)
    {
        if (heardBytes == 0)
        {
            Start(isRead: false);
        }
        if (heardBytes < format.AddressBytes || !IsSpiRead)
        {
            Write(sent);
            return Spi.Undriven;
        }
        return heardBytes++ < format.AddressBytes + format.DummyBytes ? Spi.Undriven : Read();
    }

    public void Deselect() => heardBytes = 0;

    protected override void OnInput() => Interrupt(!Inputs.Values.All(double.IsNaN));

    private void Interrupt(bool isActive) =>
        interrupt?.Set(isActive == interruptsHigh ? Drive.High : Drive.Low);

    private void Latch()
    {
        foreach (var register in registers)
        {
            var input = Inputs[register.Name];
            register.Latched = double.IsNaN(input) ? register.Stored : register.Encode(input);
        }
    }

    private void HearAddress(byte sent)
    {
        pointer = (heardBytes++ == 0 ? 0 : pointer << 8) | sent;
        if (heardBytes == format.AddressBytes)
        {
            (flags, pointer) = (pointer & format.Flags, pointer & ~format.Flags);
        }
    }

    /// <summary>The register of the next byte and that byte's place in it, in bits. It moves on.</summary>
    private (MappedRegister Register, int Shift)? Next()
    {
        var isMapped = byAddress.TryGetValue(pointer, out var found);
        if (!isMapped)
        {
            NoticeUnmodelled(pointer);
        }
        var place = found.FirstByte + movedBytes++;
        if (!isMapped || format.AddressesBytes || movedBytes == found.Register.Bytes)
        {
            movedBytes = 0;
            pointer = Increments ? (pointer + 1) % (1u << 8 * format.AddressBytes) & ~format.Flags : pointer;
        }
        return isMapped
            ? (found.Register, 8 * (format.IsLittleEndian ? place : found.Register.Bytes - 1 - place))
            : null;
    }

    private void Store(MappedRegister register, uint value)
    {
        if (value != register.Stored)
        {
            register.Stored = value;
            Current.Rest(CurrentUa());
            Show(register.Name, value);
        }
    }

    private double CurrentUa() =>
        restingUa
        + registers.Where(each => (each.Stored & each.CurrentBits) != 0).Sum(each => each.CurrentUa);

    /// <summary>How a transfer is laid out. A flag is a bit that is sent with the address.</summary>
    private sealed record Format(
        int AddressBytes = 1,
        bool AddressesBytes = true,
        bool IsLittleEndian = false,
        bool Increments = true,
        uint IncrementFlag = 0,
        uint ReadFlag = 0,
        uint WriteFlag = 0,
        int DummyBytes = 0)
    {
        public uint Flags => IncrementFlag | ReadFlag | WriteFlag;
    }
}

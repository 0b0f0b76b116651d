using Testbed.Core;
using Testbed.Hardware;
using Testbed.Wire;

namespace Testbed.Chips.Nrf52840;

/// <summary>POWER. CLOCK has the same addresses and interrupt, and is built on it.</summary>
public abstract class PowerControl : NordicPeripheral, ISleepListener
{
    private const uint ConstantLatency = 0x78, LowPower = 0x7C;
    private const int SleepEntered = 5, SleepLeft = 6;
    private const int PowerFails = 2, UsbDetected = 7, UsbRemoved = 8, UsbReady = 9; // these never come
    private const uint ResetReason = 0x400, UsbStatus = 0x438, SystemOff = 0x500, PowerFailure = 0x510;
    private const uint Retained = 0x51C, Retained2 = 0x520, DcDcEnable = 0x578, DcDcEnable0 = 0x580;
    private const uint SupplyStatus = 0x640, ForceLock = 0x550, Unlock = 0x558;
    private const uint ByPin = 1, ByWatchdog = 2, BySoftware = 4, ByWakeUp = 1 << 16;

    // SystemInit and nrfx write these undocumented ones, for anomalies 197, 198 and 115.
    private static readonly uint[] Workarounds = [0x638, 0xE00, 0xEE4];

    private readonly RamPower ram;
    private readonly Alarm sleepEntered;
    private bool hasBooted;

    protected PowerControl(Slot slot) : base(slot)
    {
        Declare(
            [ConstantLatency, LowPower],
            [SleepEntered, SleepLeft, PowerFails, UsbDetected, UsbRemoved, UsbReady]);
        Keep(ResetReason);
        Show(UsbStatus); // no cable
        Show(SystemOff);
        Keep(Retained, Retained2);
        Keep(DcDcEnable);
        Show(SupplyStatus); // normal voltage
        Disregard(PowerFailure); // the supply stays above its highest threshold, 2.8 V
        Disregard(DcDcEnable0);
        Disregard(ForceLock);
        Disregard(Unlock);
        foreach (var offset in Workarounds)
        {
            Disregard(offset);
        }
        ram = new RamPower(Die);
        sleepEntered = Node.NewAlarm(() => Raise(SleepEntered));
        Node.Loads.Set(Load.Ldo, true);
        if (slot.Before is PowerControl before)
        {
            Inherit(before, slot.Cause);
        }
    }

    public virtual void OnSleep()
    {
        if (IsWatched(SleepEntered))
        {
            sleepEntered.Set(Node.NowNs); // it may wake the core, which must first be asleep for all parts
        }
        else
        {
            Raise(SleepEntered, reachesPpi: false);
        }
    }

    public virtual void OnWake()
    {
        if (hasBooted)
        {
            Raise(SleepLeft);
        }
        hasBooted = true;
    }

    protected override void RunTask(uint offset) => Use(Load.FastClock, offset == ConstantLatency);

    protected override void OnInterruptsChanged()
    {
        if ((EnabledInterrupts & (1 << UsbDetected | 1 << UsbReady)) != 0)
        {
            Die.Consoles.OnUsbAwaited();
        }
    }

    protected override uint ReadRegister(uint offset)
    {
        if (offset == UsbStatus)
        {
            Die.Consoles.OnUsbAwaited();
        }
        return offset == RamPower.Status ? ram.BlocksOn
            : RamPower.Holds(offset) ? ram.Read(offset)
            : base.ReadRegister(offset);
    }

    protected override void WriteRegister(uint offset, uint value)
    {
        if (RamPower.Holds(offset))
        {
            ram.Write(offset, value);
            return;
        }
        if (offset == SystemOff && (value & 1) != 0)
        {
            Node.NewAlarm(() => Node.Boot(ResetCause.SystemOff)).Set(Node.NowNs);
        }
        base.WriteRegister(offset, offset switch
        {
            ResetReason => this[offset] & ~value,
            Retained or Retained2 => value & 0xFF,
            _ => value,
        });
        Node.Loads.Set(Load.Ldo, !IsSet(DcDcEnable, 1));
    }

    private void Inherit(PowerControl before, ResetCause cause)
    {
        this[ResetReason] = before[ResetReason] | cause switch
        {
            ResetCause.Pin => ByPin,
            ResetCause.Watchdog => ByWatchdog,
            ResetCause.WakeUp => ByWakeUp,
            ResetCause.SystemOff => 0,
            _ => BySoftware,
        };
        if (cause is not (ResetCause.Pin or ResetCause.Watchdog))
        {
            (this[Retained], this[Retained2]) = (before[Retained], before[Retained2]);
        }
        if (cause == ResetCause.SystemOff)
        {
            before.ram.Apply(isSystemOn: false);
            Node.Loads.Set(Load.SystemOff, true);
        }
    }
}

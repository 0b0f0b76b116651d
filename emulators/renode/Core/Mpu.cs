using System;

namespace Testbed.Core;

/// <summary>The memory protection unit (ARMv7-M Architecture Reference Manual, B3.5).</summary>
public sealed class Mpu(RenodeCore core)
{
    private const uint Type = 0xE000ED90, Control = 0xE000ED94, Number = 0xE000ED98, FirstBase = 0xE000ED9C;
    private const uint LastAlias = 0xE000EDB8;
    private const uint Enable = 1, ActsInHardFault = 2, PrivilegedDefault = 4, SelectsRegion = 0x10;
    private const uint NeverExecute = 1 << 28, AttributeBits = 0x173FFF3F;
    private const uint Regions = 8, SmallestBytes = 32, SmallestWithSubregionsBytes = 256;
    private const uint FirstRam = 0x20000000, SystemSpace = 0xE0000000, PrivateBusEnd = 0xE0100000;
    private const ulong AllBytes = 1UL << 32;
    private const Rights Data = Rights.Read | Rights.Write, Code = Rights.Read | Rights.Execute;

    private readonly record struct Region(uint Base, uint Attributes)
    {
        public bool IsEnabled => (Attributes & Enable) != 0;
        public ulong SizeBytes => Math.Max(2UL << (int)(Attributes >> 1 & 31), SmallestBytes);
        public uint Start => (uint)(Base & ~(SizeBytes - 1));
    }

    private readonly Region[] regions = new Region[Regions];
    private uint control, number;

    public bool IsEnabled => (control & Enable) != 0;

    /// <summary>In the handlers of HardFault and NMI, and under FAULTMASK.</summary>
    public bool IsOffAtNegativePriority => (control & ActsInHardFault) == 0;

    public static bool Holds(uint address) => address is >= Type and <= LastAlias;

    /// <summary>By the default memory map (B3.1), in which peripherals hold no code.</summary>
    public static Rights DefaultRights(uint address) => address >> 29 is 0 or 1 or 3 or 4 ? Rights.All : Data;

    public void Reset()
    {
        Array.Clear(regions);
        control = number = 0;
    }

    public uint Read(uint address) => address switch
    {
        Type => Regions << 8,
        Control => control,
        Number => number,
        _ when IsBase(address) => regions[number].Base | number,
        _ => regions[number].Attributes,
    };

    public void Write(uint address, uint value, uint lanes)
    {
        value |= Read(address) & ~lanes;
        switch (address)
        {
            case Control when (value & 7) != control:
                control = value & 7;
                core.EnableMpu(IsEnabled);
                OnChanged(0, AllBytes);
                break;
            case Number:
                number = value % Regions;
                break;
            case >= FirstBase when IsBase(address):
                number = (value & SelectsRegion) != 0 ? value % Regions : number;
                SetRegion(regions[number] with { Base = value & ~(SmallestBytes - 1) });
                break;
            case >= FirstBase:
                SetRegion(regions[number] with { Attributes = value & AttributeBits });
                break;
        }
    }

    /// <summary>What may be done with all of those bytes.</summary>
    public Rights RightsOf(uint start, uint sizeBytes, bool isPrivileged)
    {
        var all = Rights.All;
        for (ulong at = start; at < Math.Min((ulong)start + sizeBytes, AllBytes);)
        {
            all &= RightsFrom((uint)at, isPrivileged, out at);
        }
        return all;
    }

    private static bool IsBase(uint address) => (address - FirstBase) % 8 == 0;

    // Table B3-15.
    private static Rights RightsByPermission(uint permission, bool isPrivileged) => permission switch
    {
        1 => isPrivileged ? Rights.All : Rights.None,
        2 => isPrivileged ? Rights.All : Code,
        3 => Rights.All,
        5 => isPrivileged ? Code : Rights.None,
        6 or 7 => Code,
        _ => Rights.None,
    };

    /// <summary>They stay the same at least until `end`.</summary>
    private Rights RightsFrom(uint address, bool isPrivileged, out ulong end)
    {
        var isPrivateBus = address is >= SystemSpace and < PrivateBusEnd;
        end = isPrivateBus ? PrivateBusEnd : (address | 0x1FFFFFFFUL) + 1;
        if (!IsEnabled || isPrivateBus)
        {
            return DefaultRights(address);
        }
        for (var place = (int)Regions - 1; place >= 0; place--)
        {
            var region = regions[place];
            if (!region.IsEnabled)
            {
                continue;
            }
            var (start, sizeBytes) = (region.Start, region.SizeBytes);
            if (address < start || address - start >= sizeBytes)
            {
                end = address < start ? Math.Min(end, start) : end;
                continue;
            }
            var disabled = sizeBytes >= SmallestWithSubregionsBytes ? region.Attributes >> 8 & 0xFF : 0;
            var stepBytes = disabled != 0 ? sizeBytes / 8 : sizeBytes;
            end = Math.Min(end, (address | stepBytes - 1) + 1);
            if (disabled == 0 || (disabled >> (int)((address - start) / stepBytes) & 1) == 0)
            {
                var holdsCode = (region.Attributes & NeverExecute) == 0 && address < SystemSpace;
                return RightsByPermission(region.Attributes >> 24 & 7, isPrivileged) &
                       (holdsCode ? Rights.All : Data);
            }
        }
        return isPrivileged && (control & PrivilegedDefault) != 0 ? DefaultRights(address) : Rights.None;
    }

    private void SetRegion(Region next)
    {
        var before = regions[number];
        regions[number] = next;
        if (IsEnabled && next != before)
        {
            OnChanged(before);
            OnChanged(next);
        }
    }

    private void OnChanged(Region region)
    {
        if (region.IsEnabled)
        {
            OnChanged(region.Start, region.Start + region.SizeBytes);
        }
    }

    // Kernels move a guard at each switch of threads, so only what it touches is forgotten.
    private void OnChanged(uint start, ulong end)
    {
        core.ForgetRights(start, end);
        DistrustForbiddenCode(start, Math.Min(end, FirstRam), isPrivileged: true);
        DistrustForbiddenCode(start, Math.Min(end, FirstRam), isPrivileged: false);
    }

    private void DistrustForbiddenCode(uint start, ulong end, bool isPrivileged)
    {
        for (ulong at = start; at < end;)
        {
            var from = (uint)at;
            if ((RightsFrom(from, isPrivileged, out at) & Code) != Code)
            {
                core.Distrust(from, Math.Min(at, end), isPrivileged);
            }
        }
    }
}

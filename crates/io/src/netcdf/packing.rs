//! From stored numbers to values: signs, fill values, valid ranges, and scale and offset.

use super::file::{UNWRITTEN, Variable};
use hindcause_engine::base::Result;
use netcdf_reader::{NcAttrValue, NcType};

/// Why a stored number is no value, though the file does not declare it missing.
#[derive(Clone, Copy)]
pub(super) enum Rejected {
    Unwritten,
    OutOfRange,
    Flag,
}

pub(super) struct Packing {
    /// What to add to a negative integer that stands for an unsigned one; else 0.
    wrap: f64,
    missing: Vec<f64>,
    /// The default fill value, if the variable has no other.
    unwritten: f64,
    /// The `flag_values`, as stored.
    flags: Vec<f64>,
    /// The least and the greatest valid number, as stored.
    valid: [f64; 2],
    scale: f64,
    offset: f64,
    /// Whether values are unpacked in single precision. The rule is xarray's, so the bits are too.
    is_single: bool,
}

impl Packing {
    pub fn of(variable: &Variable) -> Packing {
        let kind = variable.kind();
        let is_signed = matches!(kind, NcType::Byte | NcType::Short | NcType::Int | NcType::Int64);
        let is_unsigned = is_signed && variable.text("_Unsigned").eq_ignore_ascii_case("true");
        let wrap = if is_unsigned { 256f64.powi(kind.size().unwrap_or(0) as i32) } else { 0.0 };
        // An attribute is often given in more precision than the values that it is compared with.
        let as_stored = |number: f64| match kind {
            NcType::Float => f64::from(number as f32),
            _ if number < 0.0 => number + wrap,
            _ => number,
        };
        let [scale, offset] = ["scale_factor", "add_offset"].map(|name| variable.numbers(name).first().copied());
        let is_single = |name: &str| matches!(variable.attribute(name), Some(NcAttrValue::Floats(_)));
        let is_wide = matches!(kind, NcType::Int | NcType::UInt);
        let is_single = is_single("scale_factor") && (offset.is_none() || is_single("add_offset") && !is_wide);
        let (scale, offset) = (scale.unwrap_or(1.0), offset.unwrap_or(0.0));

        let mut missing = variable.numbers("_FillValue");
        let unwritten = default_fill(kind).filter(|_| missing.is_empty() && !is_unsigned).unwrap_or(UNWRITTEN);
        missing.extend(variable.numbers("missing_value"));
        let mut missing = Vec::from_iter(missing.into_iter().filter(|code| !code.is_nan()).map(as_stored));
        missing.dedup();

        // Beside `flag_masks` they are patterns of bits.
        let flags = variable.numbers("flag_values").into_iter().filter(|_| variable.attribute("flag_masks").is_none());
        let flags = flags.map(as_stored).collect();

        let mut valid = [f64::MIN, f64::MAX];
        for (side, name, at) in [(0, "valid_min", 0), (1, "valid_max", 0), (0, "valid_range", 0), (1, "valid_range", 1)]
        {
            let Some(&limit) = variable.numbers(name).get(at).filter(|limit| limit.is_finite()) else { continue };
            // CF asks for the stored type. A fraction for packed integers is in the unpacked units.
            let is_fraction =
                matches!(variable.attribute(name), Some(NcAttrValue::Floats(_) | NcAttrValue::Doubles(_)));
            if is_fraction && !matches!(kind, NcType::Float | NcType::Double) {
                valid[side ^ usize::from(scale < 0.0)] = ((limit - offset) / scale).round();
            } else {
                valid[side] = as_stored(limit).clamp(f64::MIN, f64::MAX);
            }
        }
        let valid = if valid[0] < valid[1] { valid } else { [f64::MIN, f64::MAX] };
        Packing { wrap, missing, unwritten, flags, valid, scale, offset, is_single }
    }

    /// Whether its flags may be all that the variable holds, as in a map of classes. Packed values are a quantity.
    pub fn may_be_classes(&self) -> bool {
        !self.flags.is_empty() && (self.scale, self.offset) == (1.0, 0.0)
    }

    /// The same, but taking flags as values.
    pub fn keeping_flags(self) -> Packing {
        Packing { flags: Vec::new(), ..self }
    }

    /// Unpacks in place, with NaN for what is missing. Returns where there were numbers that are no values, if anywhere.
    pub fn unpack(&self, values: &mut [f64]) -> Vec<Option<Rejected>> {
        if self.wrap > 0.0 {
            values.iter_mut().for_each(|value| *value += if *value < 0.0 { self.wrap } else { 0.0 });
        }
        for &code in &self.missing {
            values.iter_mut().for_each(|value| *value = if *value == code { f64::NAN } else { *value });
        }
        let [least, greatest] = self.valid;
        let is_invalid = |value: f64| (value < least) | (value > greatest);
        let is_unwritten = |value: f64| (value == self.unwritten) | (value == UNWRITTEN);
        let mut rejected = Vec::new();
        if !self.flags.is_empty()
            || values.iter().fold(false, |any, &value| any | is_invalid(value) | is_unwritten(value))
        {
            let why = |value: f64| match value {
                _ if self.flags.contains(&value) => Some(Rejected::Flag),
                _ if is_unwritten(value) => Some(Rejected::Unwritten),
                _ => is_invalid(value).then_some(Rejected::OutOfRange),
            };
            rejected.extend(values.iter_mut().map(|value| why(*value).inspect(|_| *value = f64::NAN)));
        }
        if self.is_single {
            let (scale, offset) = (self.scale as f32, self.offset as f32);
            values.iter_mut().for_each(|value| *value = f64::from(*value as f32 * scale + offset));
        } else if (self.scale, self.offset) != (1.0, 0.0) {
            values.iter_mut().for_each(|value| *value = *value * self.scale + self.offset);
        }
        rejected
    }
}

/// What the NetCDF library puts where nothing was written. Every byte may be a value, so bytes have none.
fn default_fill(kind: &NcType) -> Option<f64> {
    match kind {
        NcType::Short => Some(-32_767.0),
        NcType::UShort => Some(65_535.0),
        NcType::Int => Some(-2_147_483_647.0),
        NcType::UInt => Some(4_294_967_295.0),
        NcType::Int64 => Some(i64::MIN as f64),
        NcType::UInt64 => Some(u64::MAX as f64),
        NcType::Float | NcType::Double => Some(UNWRITTEN),
        _ => None,
    }
}

impl Variable<'_> {
    /// All values of a coordinate.
    pub fn values(&self) -> Result<Vec<f64>> {
        self.coordinates(&self.whole()?)
    }

    /// Some of them. Their valid range is often left over from another convention or period, so it is ignored.
    pub fn coordinates(&self, ranges: &[std::ops::Range<usize>]) -> Result<Vec<f64>> {
        let mut values = self.raw(ranges)?;
        Packing { valid: [f64::MIN, f64::MAX], ..Packing::of(self).keeping_flags() }.unpack(&mut values);
        Ok(values)
    }

    /// All values of a coordinate as people write them.
    pub fn labels(&self) -> Result<Vec<String>> {
        if self.is_text() {
            return self.texts();
        }
        let label =
            |value: f64| if *self.kind() == NcType::Float { (value as f32).to_string() } else { value.to_string() };
        Ok(self.values()?.into_iter().map(label).collect())
    }
}

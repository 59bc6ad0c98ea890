//! Damage that follows the structure of text, of JSON and of bytes.

use hindcause::base::random::Rng;
use serde_json::{Value, json};

const WORDS: &str = "¦ ¦0¦-0¦1¦-1¦12¦13¦31¦60¦366¦9999¦-999.9¦1e308¦-1e308¦1e-320¦1e999¦nan¦inf¦NA¦***¦2147483647¦\
    -2147483648¦4294967296¦9223372036854775807¦-9223372036854775808¦18446744073709551616¦99999999¦1,5¦1.000,5¦1 000¦(3)¦5%¦€¦−¦\
    é¦İ¦𝟙¦\u{feff}¦\u{a0}¦\"¦\"\"¦'¦#¦# ¦,¦;¦\t¦|¦\r¦\n¦\r\n¦:¦-¦+¦.¦/¦T¦Z¦Q¦W¦ PM¦+99:99¦0000-00-00¦9999-12-31¦1582-10-10¦\
    2001-02-30¦24:00¦Jan¦Dec¦Total¦time¦date¦year¦month¦day¦hour¦DOY¦series¦lat0_lon0¦lat91_lon1e9¦ since ¦require¦forbid¦a¦b";

pub fn pick<T: Clone>(choices: &[T], rng: &mut Rng) -> T {
    choices[rng.below(choices.len())].clone()
}

fn word(rng: &mut Rng) -> String {
    pick(&Vec::from_iter(WORDS.split('¦')), rng).to_string()
}

/// Drops, repeats, swaps or replaces one of the parts, or cuts them short.
fn rearrange<T: Clone>(parts: &mut Vec<T>, new: T, rng: &mut Rng) {
    if parts.is_empty() {
        return parts.push(new);
    }
    let [at, other] = [(); 2].map(|()| rng.below(parts.len()));
    match rng.below(8) {
        0 => drop(parts.remove(at)),
        1 => parts.insert(at, parts[other].clone()),
        2 => parts.swap(at, other),
        3 => parts.truncate(at),
        4 => parts.insert(at, new),
        _ => parts[at] = new,
    }
}

/// Runs of letters or digits, and single other characters.
fn tokens(line: &str) -> Vec<String> {
    let letters = Vec::from_iter(line.chars());
    let are_alike = |a: &char, b: &char| a.is_numeric() && b.is_numeric() || a.is_alphabetic() && b.is_alphabetic();
    letters.chunk_by(are_alike).map(String::from_iter).collect()
}

/// Changes lines, one token, or the same token of every line.
pub fn text(text: &str, rng: &mut Rng) -> String {
    let mut lines = Vec::from_iter(text.split('\n').map(str::to_owned));
    for _ in 0..=rng.below(3) {
        let (new, mut each, at) = (word(rng), rng.split(), rng.below(lines.len().max(1)));
        let changed = match rng.below(6) {
            0 => 0..0,
            1 | 2 => at.min(1)..lines.len(),
            _ => at..lines.len().min(at + 1),
        };
        if changed.is_empty() {
            rearrange(&mut lines, new, &mut each);
            continue;
        }
        for line in &mut lines[changed] {
            let mut tokens = tokens(line);
            rearrange(&mut tokens, new.clone(), &mut each.clone());
            *line = tokens.concat();
        }
    }
    lines.join("\n")
}

pub fn bytes(bytes: &[u8], rng: &mut Rng) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    for _ in 0..=rng.below(2) {
        let (at, any) = (rng.below(bytes.len()), rng.bits() as u8);
        bytes[at] = pick(&[0, 1, 0x7f, 0xff, any, bytes[at] ^ 1, bytes[at].wrapping_add(2)], rng);
    }
    bytes
}

/// Where each part is. Only one entry of a list is visited, so that long lists do not take all the damage.
fn pointers(value: &Value, at: String, rng: &mut Rng) -> Vec<String> {
    let mut parts = Vec::from_iter(value.as_object().into_iter().flatten().map(|(key, inner)| (key.clone(), inner)));
    if let Some(list) = value.as_array().filter(|list| !list.is_empty()) {
        let entry = rng.below(list.len());
        parts.push((entry.to_string(), &list[entry]));
    }
    parts.into_iter().flat_map(|(key, inner)| pointers(inner, format!("{at}/{key}"), rng)).chain([at.clone()]).collect()
}

/// Changes one part, mostly to something of the same type, and says what it did.
pub fn json(whole: &mut Value, rng: &mut Rng) -> String {
    let places = pointers(whole, String::new(), rng);
    let (place, other) = (pick(&places, rng), whole.pointer(&pick(&places, rng)).unwrap().clone());
    let part = whole.pointer_mut(&place).unwrap();
    let count = |own: u64, rng: &mut Rng| {
        json!(pick(
            &[
                0,
                1,
                own.wrapping_add(1),
                own / 2,
                13,
                255,
                7000,
                1 << 24,
                (1 << 31) - 1,
                1 << 40,
                u64::MAX / 2,
                u64::MAX
            ],
            rng
        ))
    };
    match part {
        _ if rng.below(10) == 0 => *part = other,
        Value::Number(number) if number.is_f64() => {
            *part = json!(pick(&[0.0, -1.0, 1e-320, 1e-40, 1e30, 1e308, -1e308], rng))
        }
        Value::Number(number) if rng.below(8) > 0 => *part = count(number.as_u64().unwrap_or(0), rng),
        Value::Number(_) => *part = json!(pick(&[-1, i64::from(i32::MIN), i64::MIN], rng)),
        Value::Bool(flag) => *flag = !*flag,
        Value::Array(list) => {
            let new = list.last().cloned().unwrap_or_else(|| pick(&[json!(0), json!("x0"), other], rng));
            rearrange(list, new, rng);
        }
        Value::Object(fields) if !fields.is_empty() => {
            let key = fields.keys().nth(rng.below(fields.len())).unwrap().clone();
            fields.remove(&key);
        }
        _ => {
            let (number, first) =
                (count(0, rng), json!({ "year": 2001, "month": rng.below(15), "day": rng.below(40), "second": 0 }));
            let words =
                ["x0", "x1", "", "curve", "drift", "modulation", "flat", "months", "day", "season"].map(Value::from);
            let others = [
                json!({ "product": number }),
                json!({ "rows": number }),
                json!({ "steps": number }),
                json!({ "days": { "slots": number, "harmonics": 255 } }),
                json!({ "first": first, "last": null }),
                json!([number]),
                number,
                Value::Null,
            ];
            *part = pick(&[&words[..], &others].concat(), rng);
        }
    }
    format!("{place} = {:.60}", part.to_string())
}

//! Whether two devices found the same edges.

use crate::pipeline::Found;

/// How far two devices' edge strengths may be apart, in levels of 255. They round floats
/// differently, so a slope on the line between two levels can fall on either side.
pub const TOLERANCE: u8 = 1;

/// Gives the number of pixels that only one device puts on an edge, which must all be ones that
/// the tolerance leaves in doubt. Otherwise it says what is wrong.
pub fn compare(found: &Found, reference: &Found) -> Result<usize, String> {
    let mut counts = [0; 256];
    found.levels.iter().for_each(|&level| counts[usize::from(level)] += 1);
    if found.histogram != counts {
        return Err("its histogram does not count its own edge strengths".into());
    }
    if found.cut.abs_diff(reference.cut) > TOLERANCE {
        return Err(format!("its threshold is {}, and not {}", found.cut, reference.cut));
    }
    let mut doubtful = 0;
    for (i, (&level, &wanted)) in found.levels.iter().zip(&reference.levels).enumerate() {
        if level.abs_diff(wanted) > TOLERANCE {
            return Err(format!("the edge strength of pixel {i} is {level}, and not {wanted}"));
        }
        if found.edges[i] != if level > found.cut { 255 } else { 0 } {
            return Err(format!("pixel {i} is on the wrong side of its threshold"));
        }
        doubtful += usize::from(found.edges[i] != reference.edges[i]);
    }
    Ok(doubtful)
}

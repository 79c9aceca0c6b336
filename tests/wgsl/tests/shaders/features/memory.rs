//! How values lie in memory, and accesses that miss it.

use bytemuck::{cast, cast_slice};
use kernlet::lang::{Vec3, Vec4, f16, vec2, vec3};
use kernlet_wgsl_tests::{Results, dispatch, exactly, import, within};
use std::array::from_fn;
use std::mem::offset_of;

import!("shaders/features/halves.wgsl" as halves);
import!("shaders/features/layout.wgsl" as layout);
import!("shaders/features/strays.wgsl" as strays);

/// A value whose every word, padding too, is another whole number as an `f32`.
fn numbered<T: bytemuck::Pod>(first: usize) -> T {
    let words: Vec<f32> = (first..).take(size_of::<T>() / 4).map(|number| number as f32).collect();
    cast_slice(&words)[0]
}

#[test]
fn structs_have_wgsls_layout() {
    use layout::{Inner, List, Nudge, Outer, Palette};
    assert_eq!([offset_of!(Inner, tag), offset_of!(Inner, cell), size_of::<Inner>()], [12, 32, 48]);
    let offsets = [offset_of!(Outer, points), offset_of!(Outer, pair), offset_of!(Outer, last)];
    assert_eq!((offsets, size_of::<Outer>()), ([64, 192, 288], 304));

    let (spare, nudge) = (numbered::<Inner>(1000), Nudge::new(vec3(0.5, 0.25, 0.125), 77));
    let palette = Palette { chosen: 2, ..numbered(2000) };
    let outers: [Outer; 3] = from_fn(|nth| numbered(100 * nth + 1));
    let items: [Vec4<f32>; 5] = numbered(3000);
    let list = List::new(2.0, 1).with(&items);

    // A store changes a struct's fields, and not the padding between them.
    let assign = |to: &mut Inner, from: Inner| {
        (to.direction, to.tag, to.weight, to.cell) =
            (from.direction, from.tag, from.weight, from.cell);
    };
    let mut moved = outers;
    for (i, outer) in moved.iter_mut().enumerate() {
        outer.first += 3;
        assign(&mut outer.pair[i % 2], outer.inner);
        assign(&mut outer.inner, Inner { tag: nudge.tag, ..spare });
        outer.points[1 - i % 2] += nudge.by.extend(0.0);
        outer.last = vec3(outer.last.y, outer.last.z, outer.last.x);
        let column = &mut outer.bases[i % 2].z_axis;
        *column = outer.pair[1].direction.extend(column.w);
    }
    let tinted: [Vec4<f32>; 5] = from_fn(|i| {
        let Vec4 { x, y, z, w } = items[i];
        (vec3(z, y, x) * 2.0 + palette.colours[(2 + i) % 3].truncate()).extend(w)
    });
    let wanted = [&List::new(2.0, 1 + 5 * 5).with(&tinted)[..], cast_slice(&moved)].concat();

    let results = Results::of(|on| {
        let (spare, palette) = (on.upload(&[spare]), on.upload(&[palette]));
        let (mut outers, mut list) = (on.upload(&outers), on.upload(&list));
        dispatch!(on, layout::main(&spare, &palette, &mut outers, &mut list, nudge), [4, 1, 1]);
        [&on.read(&list)[..], cast_slice(&on.read(&outers))].concat()
    });
    results.agree(exactly).are(&wanted, exactly);
}

#[test]
fn halves_share_words() {
    use halves::Sample;
    assert_eq!(
        [offset_of!(Sample, colour), offset_of!(Sample, turn), size_of::<Sample>()],
        [8, 16, 32]
    );
    // With so few bits, every sum and product is exact.
    let number = |nth: usize| (nth * 7 % 23) as f32 / 4.0 - 2.5;
    let half = f16::from_f32;
    let sample = |i: usize| {
        let [weight, r, g, b, m0, m1, m2, m3] = from_fn(|nth| half(number(8 * i + nth)));
        Sample::new(weight, vec3(r, g, b), cast([m0, m1, m2, m3]), number(i))
    };
    let samples: [Sample; 14] = from_fn(sample);
    let singles: [f16; 14] = from_fn(|i| half(-((i * i) as f32) / 4.0));
    let floats = |samples: &[Sample], singles: &[f16]| -> Vec<f32> {
        let fields = |(it, single): (&Sample, &f16)| {
            let (colour, turn) = (it.colour.to_array(), it.turn.to_cols_array());
            let all = [it.weight, *single].into_iter().chain(colour).chain(turn);
            all.map(f16::to_f32).chain([it.total])
        };
        samples.iter().zip(singles).flat_map(fields).collect()
    };

    let step = |it: Sample| {
        let (colour, weight): (Vec3<f32>, _) = (it.colour.cast(), it.weight.to_f32());
        let lit = (colour * weight + 0.5).clamp(Vec3::splat(-4.0), Vec3::splat(4.0));
        let turned = it.turn.cast::<f32>() * vec2(1.5, -2.0);
        let total = colour.dot(vec3(colour.z, colour.y, colour.x)) + weight.floor();
        Sample::new(it.weight, lit.cast(), cast([it.turn.col(0), turned.cast()]), total)
    };
    let sums: [f16; 14] = from_fn(|i| half(number(i) + 1.5 * i as f32));
    let results = Results::of(|on| {
        let (mut samples, mut singles) = (on.upload(&samples), on.upload(&singles));
        let gain = vec2(half(1.5), half(-2.0));
        dispatch!(on, halves::main(gain, &mut samples, &mut singles), [2, 1, 1]);
        floats(&on.read(&samples), &on.read(&singles))
    });
    // A square root may be out by a last place.
    results.agree(within(2e-3)).are(&floats(&samples.map(step), &sums), within(2e-3));
}

/// WGSL lets a stray access land anywhere in its variable, so wgpu is no judge of these.
#[test]
fn stray_reads_give_zero_and_stray_writes_are_dropped() {
    // An index of 1 << 31 is in bounds again once it is doubled.
    let places = [0, 2, 3, 4, -1, 1 << 30, i32::MIN, i32::MAX, 5, 6];
    let floats = [1.9, -1.9, 3e9, -3e9, 1e20, -1e20, f32::INFINITY, 2147483520.0, 0.0];
    let pairs: [_; 5] = from_fn(|nth| vec2(20 + nth as u32, 30 + nth as u32));
    let read = |list: &[u32], at: usize| list.get(at).copied().unwrap_or(0);
    let row = |unit: usize| {
        let at = places.get(unit).map_or(0, |&at| at as u32 as usize);
        let (firsts, inside) = (pairs.map(|pair| pair.x), u32::from(at < 3));
        let frame = [&[][..], &[], &[1, 2, 3], &[], &[11, 12, 13]].get(at).copied().unwrap_or(&[]);
        let float = floats.get(unit).copied().unwrap_or(0.0);
        [
            read(&pairs.map(|pair| pair.y), at),
            read(&firsts, unit + 2),
            read(&firsts, unit.wrapping_sub(1)),
            read(&[11, 12, 13], at) + 100 * read(frame, unit % 4),
            read(&[41, 42, 43, 44], at),
            15 + 10 * inside,
            read(&[12, 13, 14], at),
            21 - read(&[6, 7, 8], at),
            9 * inside,
            0,
            // The greatest result is the greatest that a float can hold.
            (float as u32).min(0xffff_ff00),
            (float as i32).min(0x7fff_ff80) as u32,
        ]
    };
    let rows: [[u32; 12]; 13] = from_fn(row);
    let wanted = [cast_slice(&rows), &[1, 0, 1, 1, 1, 1][..], &[0, 1, 0, 1, 0], &[41, 42, 43, 44]];

    let results = Results::of_kernlet(|on| {
        let (places, pairs, floats) = (on.upload(&places), on.upload(&pairs), on.upload(&floats));
        let (mut marks, mut framed) = (on.zeros::<u32>(6), on.zeros::<strays::Framed>(1));
        let (mut counts, mut rows) = (on.upload(&[41u32, 42, 43, 44]), on.zeros::<[u32; 12]>(13));
        dispatch!(
            on,
            strays::main(&places, &pairs, &floats, &mut marks, &mut framed, &mut counts, &mut rows),
            [2, 1, 1]
        );
        let (rows, framed) = (on.read(&rows), on.read(&framed));
        [cast_slice(&rows), &on.read(&marks)[..], cast_slice(&framed), &on.read(&counts)].concat()
    });
    results.are(&wanted.concat(), exactly);
}

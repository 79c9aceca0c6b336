//! Shapes, strides, and the errors for those that make no sense.

use kernlet::ops::{Shaped, ShapedMut, Tensor, TensorMut};

#[test]
fn views_change_shape_and_strides() {
    let elements = [0.0f32; 24];
    let x = elements.shaped([2, 3, 4]).unwrap();
    let layout = |it: Tensor<f32>| (it.shape().to_vec(), it.strides().to_vec(), it.is_dense());
    assert_eq!(layout(x), (vec![2, 3, 4], vec![12, 4, 1], true));
    assert_eq!(layout(x.transposed()), (vec![2, 4, 3], vec![12, 1, 4], false));
    assert_eq!(layout(x.permuted([2, 0, 1]).unwrap()), (vec![4, 2, 3], vec![1, 12, 4], false));
    assert_eq!(layout(x.narrowed(0, 1..2).unwrap()), (vec![1, 3, 4], vec![12, 4, 1], true));
    assert_eq!(layout(x.at(1, 2).unwrap()), (vec![2, 4], vec![12, 1], false));
    let row = x.narrowed(1, 0..1).unwrap().broadcast([5, 2, 7, 4]).unwrap();
    assert_eq!(layout(row), (vec![5, 2, 7, 4], vec![0, 12, 0, 1], false));
    assert!(x.narrowed(2, 4..4).unwrap().is_empty());
    assert_eq!([1u8].shaped([]).unwrap().len(), 1);
}

#[test]
fn errors_say_what_is_wrong() {
    let mut elements = [0.0f32; 6];
    let x = elements.shaped([2, 3]).unwrap();
    let refusals = [
        (elements.shaped([2, 4]), "the shapes are [2, 4] and [6]"),
        (elements.shaped([1, 1, 1, 2, 3]), "at most 4, but it is 5"),
        (elements.shaped([usize::MAX, 2, 0]), "within a `usize`"),
        (x.transposed().reshaped([6]), "the shape [3, 2] has the strides [1, 3]"),
        (x.permuted([1, 1]), "the shapes are [1, 1] and [2, 3]"),
        (x.narrowed(2, 0..1), "less than the number of axes, but it is 2"),
        (x.at(1, 3), "elements 3..4"),
        (x.broadcast([2, 6]), "the shapes are [2, 3] and [2, 6]"),
        (x.strided([2, 3], [1]), "a stride for each axis"),
        (x.strided([2, 3], [4, 1]), "elements 0..7"),
        (x.strided([3, 3], [usize::MAX, 1]), "not inside"),
    ];
    for (outcome, wanted) in refusals {
        let text = outcome.unwrap_err().to_string();
        assert!(text.contains(wanted), "{text}");
    }
    assert!(x.strided([4, 3], [1, 1]).is_ok());
    for strides in [[1, 1], [0, 1], [2, 1]] {
        let error = TensorMut::from(&mut elements).strided([2, 3], strides).unwrap_err();
        assert!(error.to_string().contains("must not overlap"), "{error}");
    }
    assert!(elements.shaped_mut([6]).unwrap().strided([2, 3], [1, 2]).is_ok());
}

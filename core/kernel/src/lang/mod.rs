//! What a kernel can name. A kernel module starts with `use kernlet::lang::*;`.

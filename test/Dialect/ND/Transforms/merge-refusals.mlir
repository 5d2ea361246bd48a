// Each reason for two groups to stay apart.
// RUN: ndopt %s --nd-check-shapes --nd-form-groups --nd-merge-groups=remarks --verify-diagnostics

!v = tensor<?xf32>
!m = tensor<?x?xf32>
!four = !nd.view<4xf32>

func.func @other_sizes(%x: !v, %y: !v) -> (!v, !v) {
  %floor = nd.floor %x : !v
  // expected-remark @below {{it cannot run over the same indices as the kernel before it}}
  %ceil = nd.ceil %y : !v
  return %floor, %ceil : !v, !v
}

func.func @other_rows(%x: !m) -> (!v, !v) {
  %rows = nd.reduce add %x [1] : !m
  // expected-remark @below {{it cannot run over the same indices as the kernel before it}}
  %columns = nd.reduce add %x [0] : !m
  return %rows, %columns : !v, !v
}

func.func @a_scan_owns_its_row(%x: !m) -> (!m, !v) {
  %running = nd.scan add %x axis 1 : !m
  // expected-remark @below {{it cannot run over the same indices as the kernel before it}}
  %sums = nd.reduce add %x [1] : !m
  return %running, %sums : !m, !v
}

func.func @reads_other_indices(%x: !v) -> (!v, !v) {
  %floor = nd.floor %x : !v
  // expected-remark @below {{it may read what the kernel before it writes at other indices}}
  %reversed = nd.slice %floor[::-1] : !v
  return %floor, %reversed : !v, !v
}

func.func @stores_collide(%a: !nd.view<5xf32>) {
  %ones = nd.constant dense<1.0> : tensor<4xf32>
  %head = nd.slice %a[:4] : !nd.view<5xf32>
  %tail = nd.slice %a[1:] : !nd.view<5xf32>
  nd.store %ones, %head : !four
  // expected-remark @below {{it must store after the kernel before it}}
  nd.store %ones, %tail : !four
  return
}

func.func @overwrites_what_is_read(%a: !four) -> tensor<4xf32> {
  %old = nd.load %a : !four
  %reversed = nd.slice %old[::-1] : tensor<4xf32>
  %ones = nd.constant dense<1.0> : tensor<4xf32>
  // expected-remark @below {{it overwrites what the kernel before it reads}}
  nd.store %ones, %a : !four
  return %reversed : tensor<4xf32>
}

!counts = !nd.view<4xi32, access = atomic>
func.func @atomic(%x: tensor<4xi32>, %counts: !counts) -> tensor<4xi32> {
  %abs = nd.abs %x : tensor<4xi32>
  // expected-remark @below {{atomic updates have a kernel to themselves}}
  nd.atomic add %x, %counts : !counts
  return %abs : tensor<4xi32>
}

func.func @too_large(%a: !four, %b: !four, %c: !four, %d: !four, %e: !four, %f: !four, %g: !four,
                     %h: !four, %i: !four) {
  %ones = nd.constant dense<1.0> : tensor<4xf32>
  nd.store %ones, %a : !four
  nd.store %ones, %b : !four
  nd.store %ones, %c : !four
  nd.store %ones, %d : !four
  nd.store %ones, %e : !four
  nd.store %ones, %f : !four
  nd.store %ones, %g : !four
  nd.store %ones, %h : !four
  // expected-remark @below {{one kernel would be too large}}
  nd.store %ones, %i : !four
  return
}

func.func @many_parts(%x: !m) -> !m {
  // expected-remark @below {{it copies one of many parts, which share a small kernel}}
  %y = nd.concat %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x
      axis 1 : !m, !m, !m, !m, !m, !m, !m, !m, !m, !m, !m, !m, !m, !m, !m, !m, !m
  return %y : !m
}

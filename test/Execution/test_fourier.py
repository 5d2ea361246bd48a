"""Fourier transforms from IR, under the validation layers."""

import numpy as np

ROUND_TRIP = """
func.func @main(%x: tensor<?x?xf32>) -> (tensor<?x38xcomplex<f32>>, tensor<?x74xf32>) {
  %spectrum = nd.fft %x axis 1 length 74 real : tensor<?x?xf32>
  %back = nd.fft %spectrum axis 1 length 74 inverse real : tensor<?x38xcomplex<f32>>
  return %spectrum, %back : tensor<?x38xcomplex<f32>>, tensor<?x74xf32>
}"""

COLUMNS = """
func.func @main(%x: tensor<2048x?xcomplex<f32>>) -> tensor<2048x?xcomplex<f32>> {
  %y = nd.fft %x axis 0 length 2048 : tensor<2048x?xcomplex<f32>>
  return %y : tensor<2048x?xcomplex<f32>>
}"""

SHORT_ROW = """
func.func @main(%x: !nd.view<?xcomplex<f32>>) {
  %n = nd.dim %x [0] : !nd.view<?xcomplex<f32>>
  nd.kernel [%n] reduced 1 ins(%x : !nd.view<?xcomplex<f32>>) outs(%x : !nd.view<?xcomplex<f32>>) {
  ^bb0(%element: complex<f32>):
    %y = nd.dft %element length 4 : complex<f32>
    nd.yield %y : complex<f32>
  }
  return
}"""


def test_real_transforms_do_not_scale(ndrun):
    x = np.random.default_rng(0).random((3, 74), np.float32)
    spectrum, back = ndrun(ROUND_TRIP, x, outputs=2)
    np.testing.assert_allclose(spectrum, np.fft.rfft(x), atol=2e-5)
    np.testing.assert_allclose(back, 74 * x, atol=1e-4)


def test_columns_go_through_scratch_memory(ndrun):
    x = np.random.default_rng(0).standard_normal((2048, 18), np.float32).view(np.complex64)
    np.testing.assert_allclose(ndrun(COLUMNS, x), np.fft.fft(x, axis=0), atol=1e-4)
    assert ndrun.stats["temporary bytes"] >= x.nbytes


def test_a_row_of_another_length_is_refused(ndrun):
    message = ndrun.error(SHORT_ROW, np.zeros(3, np.complex64))
    assert "expects a row of 4 elements, but found 3" in message

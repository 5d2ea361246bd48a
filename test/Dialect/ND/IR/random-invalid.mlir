// RUN: ndopt %s --split-input-file --verify-diagnostics

func.func @short_state(%state: tensor<2xui64>, %positions: tensor<8xui64>, %n: index) {
  // expected-error @below {{expects a state of type tensor<4xui64>, but found 'tensor<2xui64>'}}
  %words = nd.random %state [%positions] of %n : tensor<2xui64>, tensor<8xui64>
  return
}

// -----

func.func @signed_positions(%state: tensor<4xui64>, %positions: tensor<8xi64>, %n: index) {
  // expected-error @below {{expects positions of ui64, but found 'tensor<8xi64>'}}
  %words = nd.random %state [%positions] of %n : tensor<4xui64>, tensor<8xi64>
  return
}

// -----

func.func @several_steps(%state: tensor<4xui64>, %steps: tensor<2xui64>) {
  // expected-error @below {{expects one number of steps, but found 'tensor<2xui64>'}}
  %next = nd.advance %state by %steps : tensor<4xui64>, tensor<2xui64>
  return
}

// RUN: ndopt %s --split-input-file --verify-diagnostics

// expected-error @below {{expects 2 strides, but found 1}}
func.func private @stride_count(!nd.view<4x4xf32, strides = [1]>)

// -----

// expected-error @below {{'i3' is a storage type}}
func.func private @storage_element(!nd.view<4xi3>)

// -----

// expected-error @below {{but found 'index'}}
func.func private @unknown_element(!nd.view<4xindex>)

// -----

// expected-error @below {{expects at most 64 axes, but found 65}}
func.func private @too_many_axes(!nd.view<1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1xf32>)

// -----

// expected-error @below {{expects at most 2^48 elements, but found sizes 4294967296, 0, 4294967296}}
func.func private @too_many_elements(!nd.view<4294967296x0x4294967296xf32>)

// -----

// expected-error @below {{span at most 2^48 elements, but they span 4503599627370496}}
func.func private @too_long_a_span(!nd.view<1048577xf32, strides = [-4294967296]>)

// -----

// expected-error @below {{expects access = read in address space constant, but found read_write}}
func.func private @writable_constant(!nd.view<4xf32, space = constant>)

// -----

// expected-error @below {{but found 'append'}}
func.func private @unknown_access(!nd.view<4xf32, access = append>)

// -----

// expected-error @below {{expected strides, access or space, but found 'offset'}}
func.func private @unknown_field(!nd.view<4xf32, offset = 1>)

// -----

// expected-error @below {{expected 'access' only once}}
func.func private @repeated_field(!nd.view<4xf32, access = read, access = write>)

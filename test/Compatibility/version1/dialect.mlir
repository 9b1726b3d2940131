// Every op, attribute and type of version 1. Never edit this file.

!image = tensor<1x4x8x8xf32>
!matrix = tensor<2x8xf32>
!indices = tensor<2x3xi32>
!rows = tensor<?x8xf32, #tbe.sizes<(n = 1:8) [n, 8]>>
#blocked = #tbe.layout<NCHW as NC1HWC0, c0 = 16>
#vector = #tbe.tensor_desc<8xf16, <ND>>
#ranged = #tbe.tensor_desc<?x8xf16, <ND, range = [1:?, 8]>, name = "x">
#axis = #tbe.tensor_desc<i32, <ND>, constant = <value = dense<0> : tensor<1xi32>>>

module attributes {tbe.target = #tbe.target<"Ascend310P3">} {

func.func @images(%x: !image {tbe.name = "x"}, %w: tensor<6x2x3x3xf32>, %b: tensor<6xf32>,
                  %p: tensor<4xf32>, %t: tensor<4x3x2x2xf32>) -> (!image {tbe.name = "y"}) {
  %0 = tbe.conv %x, %w, %b strides [2, 1] pads [1, 0, 2, 0] dilations [1, 2] groups 2
      : (!image, tensor<6x2x3x3xf32>, tensor<6xf32>) -> tensor<1x6x5x4xf32> loc("conv")
  %1 = tbe.conv_transpose %x, %t strides [2, 2] pads [1, 0, 0, 1] dilations [1, 2] groups 2
      : (!image, tensor<4x3x2x2xf32>) -> tensor<*xf32>
  %2 = tbe.pool <Max> %x window [2, 3] : !image -> tensor<1x4x7x6xf32>
  %3 = tbe.pool <Average> %x window [3, 3] strides [2, 2] pads [1, 1, 1, 1] count_pads
      : !image -> tensor<1x4x4x4xf32>
  %4 = tbe.resize <Nearest> %x to [16, 4] : !image -> tensor<1x4x16x4xf32>
  %5 = tbe.resize <Bilinear> %x to [3, 3] grid <half_pixel> : !image -> tensor<1x4x3x3xf32>
  %6 = tbe.lrn %x radius 2 bias 1.0 alpha 0.25 beta 0.75 : !image -> !image
  %7 = tbe.batch_norm %x, %p, %p, %p, %p epsilon 0.001
      : (!image, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>) -> !image
  %8 = tbe.trans_data %x on <ai_core "TransData"> : !image -> tensor<1x4x8x8xf32, #blocked>
  return %7 : !image
}

func.func @conditions(%x: !rows) attributes {
    tbe.conditions = [{node = "add", equal = #tbe.sizes<(n = 1:8) [n, 2]>},
                      {node = "slice", at_most = #tbe.sizes<(n = 1:8) [2, n]>}]} {
  return
}

func.func @matrices(%x: !matrix, %g: tensor<8xf32>, %m: tensor<8x2xf32>, %c: tensor<2xf32>) {
  %0 = tbe.matmul %m, %x, %c transpose_lhs transpose_rhs
      : (tensor<8x2xf32>, !matrix, tensor<2xf32>) -> tensor<2x2xf32>
  %1 = tbe.elementwise <LeakyRelu> %x params [0.5] : !matrix
  %2 = tbe.elementwise <Add> %x, %g : (!matrix, tensor<8xf32>) -> !matrix
  %3 = tbe.cast %x : !matrix -> tensor<2x8xf16>
  %4 = tbe.reduce <Sum> %x axes [1] parts 2 : !matrix -> tensor<2x1xf32>
  %5 = tbe.softmax %x axis 1 log : !matrix -> !matrix
  %6:3 = tbe.norm <Layer> %x, %g, %g epsilon 1.0e-5
      : (!matrix, tensor<8xf32>, tensor<8xf32>) -> (!matrix, tensor<2x1xf32>, tensor<2x1xf32>)
  %7:2 = tbe.norm <Rms> %x, %g epsilon 1.0e-6 : (!matrix, tensor<8xf32>) -> (!matrix, tensor<2x1xf32>)
  %8 = tbe.arg_extreme %x axis 1 smallest : !matrix -> tensor<2xi64>
  %v, %i = tbe.top_k %x [3] axis 1 smallest : (!matrix) -> (tensor<2x3xf32>, !indices)
  %9 = tbe.cumsum %x axis 0 exclusive reverse : !matrix -> !matrix
  %10 = tbe.gather %x, %i axis 1 : (!matrix, !indices) -> tensor<2x2x3xf32>
  %11 = tbe.gather_elements %x, %i axis 1 : (!matrix, !indices) -> tensor<2x3xf32>
  %12 = tbe.scatter <add> %x, %i, %v axis 1 : (!matrix, !indices, tensor<2x3xf32>) -> !matrix
  %13 = tbe.generic "Mish"(%x) attrs {scale = 2.0 : f32} pattern <ElemWise> on <ai_cpu "Mish">
      : (!matrix) -> !matrix
  return
}

func.func @movement(%x: !matrix, %g: tensor<8xf32>, %r: !rows) {
  %0 = tbe.reshape %x on <view> : !matrix -> tensor<16xf32>
  %1 = tbe.transpose %x [1, 0] : !matrix -> tensor<8x2xf32>
  %2 = tbe.concat %x, %x axis 1 : (!matrix, !matrix) -> tensor<2x16xf32>
  %3 = tbe.slice %x [1, 1] [2, 4] [-1, 2] : !matrix -> tensor<2x4xf32>
  %4 = tbe.pad <Constant> %g low [1] high [2] value 1.5 : tensor<8xf32> -> tensor<11xf32>
  %5 = tbe.expand %g : tensor<8xf32> -> !matrix
  %6 = tbe.range [4] step 2 : tensor<3xi64>
  %7 = tbe.shape (n = 1:8) [2 * n - 1, floordiv(n, 2), min(n, 4), max(n, 4)] : tensor<4xi64>
  return
}

func.func @quantisation(%x: !matrix, %scale: tensor<f32>, %zero: tensor<i8>,
                        %image: tensor<1x4x8x8xi8>, %w: tensor<4x4x1x1xi8>, %scales: tensor<1x4x1x1xui64>) {
  %0 = tbe.quantize %x, %scale, %zero : (!matrix, tensor<f32>, tensor<i8>) -> tensor<2x8xi8>
  %1 = tbe.dequantize %0, %scale, %zero : (tensor<2x8xi8>, tensor<f32>, tensor<i8>) -> !matrix
  %2 = tbe.ascend_quant %x scale 0.5 offset -3.0 : !matrix -> tensor<2x8xi8>
  %3 = tbe.conv %image, %w pad_value -3 : (tensor<1x4x8x8xi8>, tensor<4x4x1x1xi8>) -> tensor<1x4x8x8xi32>
  %4 = tbe.ascend_dequant %3, %scales axis 1 : (tensor<1x4x8x8xi32>, tensor<1x4x1x1xui64>) -> tensor<1x4x8x8xf16>
  return
}

func.func @groups(%x: tensor<2xf16>) {
  %w = tbe.deferred -> tensor<2xf16> {
    %0 = tbe.constant dense_resource<weight> : tensor<2xf32>
    %1 = tbe.cast %0 saturate : tensor<2xf32> -> tensor<2xf16>
    tbe.yield %1 : tensor<2xf16>
  }
  %y = tbe.fused "AutomaticUbFusion" -> tensor<2xf16> {
    %0 = tbe.elementwise <Exp> %x on <ai_core "Exp"> {tbe.slots = [#tbe.slot<scratch 0>]} : tensor<2xf16>
    %1 = tbe.elementwise <Mul> %0, %w on <ai_core "Mul"> : tensor<2xf16>
    tbe.yield %1 : tensor<2xf16>
  } {tbe.slots = [#tbe.slot<arena 512>]}
  %z = tbe.fused l1 <depth> rows 1 -> tensor<2xf16> {
    %0 = tbe.elementwise <Neg> %y on <ai_core "Neg"> : tensor<2xf16>
    %1 = tbe.elementwise <Abs> %0 on <ai_core "Abs"> : tensor<2xf16>
    tbe.yield %1 : tensor<2xf16>
  }
  %0 = tbe.elementwise <Relu> %z {tbe.signals = ["a"], tbe.stream = "s", tbe.scope = 1} : tensor<2xf16>
  %1 = tbe.elementwise <Tanh> %z {tbe.waits = ["a"]} : tensor<2xf16>
  return
}

func.func @launches(%in: !tbe.buffer {tbe.input = #ranged}, %out: !tbe.buffer {tbe.output = #ranged}) {
  %n = tbe.dim %in[0]
  %most = arith.constant 64 : index
  tbe.require %n, %most or_less "? rows are too many" [%n]
  tbe.set_dims %out[%n]
  %ints = tbe.host_ints [%n, %most]
  %arena = tbe.arena 512 plus %n
  %scratch = tbe.scratch 64
  %weights = tbe.weights 64 {
    %0 = tbe.constant dense<1.5> : tensor<8xf16>
    tbe.weight %0 at 32 : tensor<8xf16>
  }
  tbe.launch "Op" on <ai_cpu> pattern <ElemWise>
      ins(%in[0] : #ranged, none, optional %weights[32] : #vector, variadic(%arena[%n] : #vector, #axis))
      outs(%out[0] : #ranged) dims(%n, %n)
      attrs(i = 1, f = 0.5 : f32, b = true, s = "SAME", t = f16, l = [[1], [2, 3]])
      {tbe.impl = {func_name = "op"}}
  tbe.launch "exp_neg" ins(%arena[0] : #vector) outs(%arena[32] : #vector) members {
    tbe.launch "Exp" ins(%arena[0] : #vector) outs(%scratch[0] : #vector)
    tbe.launch "Neg" ins(%scratch[0] : #vector) outs(%arena[32] : #vector)
  } slices {
    tbe.launch "Exp" ins(%arena[0] : #vector) outs(%scratch[0] : #vector)
    tbe.launch "Neg" ins(%scratch[0] : #vector) outs(%arena[32] : #vector)
  }
  return
}

func.func private @layouts(
  tensor<3x3x4x128xf16, #tbe.layout<HWCN as FRACTAL_Z, c0 = 16, groups = 32>>,
  tensor<27x132xf16, #tbe.layout<ND as FRACTAL_ZN_RNN, c0 = 16, rnn = [20, 33, 7]>>,
  tensor<?x33xf16, #tbe.layout<NCHW as NC1HWC0, c0 = 16, axes = NC, range = [1:4, 33]>>,
  tensor<?x8xf16, #tbe.layout<ND as FRACTAL_NZ, c0 = 16, sizes = (n = 0:?) [n + 1, 8]>>,
  tensor<4x!tbe.element<qint8>>)

func.func private @descriptors() attributes {all = [
  #tbe.tensor_desc<*xf16, <ND>, placeholder_shape = true>,
  #tbe.tensor_desc<?x20x8x8xf16, <NCHW as NC1HWC0, c0 = 16>, c_axis = 64,
    irregular_storage = [-1, 4, 8, 8, 16], storage_range = [1:8, 4, 8, 8, 16]>,
  #tbe.tensor_desc<2xi32, <ND>, constant = <range = [1:8, 0:?]>, value_range = [-4:-1, 7]>,
  #tbe.tensor_desc<8x8xf16, <ND>, placement = <l1, offset = 512>, slice = <valid = [4, 8]>,
    l1 = <fusion = depth>, from_const = false, first_layer = true>,
  #tbe.tensor_desc<8xf32, <ND>, atomic = add, null_output = true, list_shapes = true>]}

func.func private @parts() attributes {all = [
  #tbe.const<value = dense<[1, 2]> : tensor<2xi32>>,
  #tbe.kernel<ai_core "Conv2D">,
  #tbe.l1<fusion = breadth, staging = reserved, staging_size = 4096, uses_workspace = true, workspace_size = 0>,
  #tbe.param<variadic, #vector, #axis>,
  #tbe.placement<ddr, base = weight, offset = 512>,
  #tbe.range<[1:8, 3, 0:?]>,
  #tbe.slice<valid = [4, 8], offset = [2, 0], thread = [2, 8], total = [16, 8], index = 1>,
  #tbe.target<"Ascend910B2", op_info = ["ops.ini"], platform_config = "chip.ini">]}

func.func private @enums() attributes {all = [
  #tbe.elementwise<Identity>, #tbe.elementwise<Abs>, #tbe.elementwise<Erf>, #tbe.elementwise<Exp>,
  #tbe.elementwise<HardSigmoid>, #tbe.elementwise<HardSwish>, #tbe.elementwise<LeakyRelu>,
  #tbe.elementwise<Log>, #tbe.elementwise<Neg>, #tbe.elementwise<Relu>, #tbe.elementwise<Relu6>,
  #tbe.elementwise<Sigmoid>, #tbe.elementwise<Sqrt>, #tbe.elementwise<Tanh>,
  #tbe.elementwise<Add>, #tbe.elementwise<Div>, #tbe.elementwise<Maximum>,
  #tbe.elementwise<Minimum>, #tbe.elementwise<Mul>, #tbe.elementwise<Pow>, #tbe.elementwise<Sub>,
  #tbe.elementwise<Clip>, #tbe.elementwise<Acos>, #tbe.elementwise<Acosh>, #tbe.elementwise<Asin>,
  #tbe.elementwise<Asinh>, #tbe.elementwise<Atan>, #tbe.elementwise<Atanh>,
  #tbe.elementwise<Ceil>, #tbe.elementwise<Cos>, #tbe.elementwise<Cosh>, #tbe.elementwise<Elu>,
  #tbe.elementwise<Floor>, #tbe.elementwise<Gelu>, #tbe.elementwise<GeluTanh>,
  #tbe.elementwise<Mish>, #tbe.elementwise<Reciprocal>, #tbe.elementwise<Round>,
  #tbe.elementwise<Sign>, #tbe.elementwise<Sin>, #tbe.elementwise<Sinh>,
  #tbe.elementwise<Softplus>, #tbe.elementwise<Swish>, #tbe.elementwise<Tan>,
  #tbe.elementwise<Mod>, #tbe.elementwise<FloorMod>, #tbe.elementwise<Invert>,
  #tbe.elementwise<BitwiseAnd>, #tbe.elementwise<BitwiseOr>, #tbe.elementwise<BitwiseXor>,
  #tbe.elementwise<LeftShift>, #tbe.elementwise<RightShift>, #tbe.elementwise<Not>,
  #tbe.elementwise<And>, #tbe.elementwise<Or>, #tbe.elementwise<IsInf>, #tbe.elementwise<IsNan>,
  #tbe.elementwise<Equal>, #tbe.elementwise<NotEqual>, #tbe.elementwise<Less>,
  #tbe.elementwise<LessEqual>, #tbe.elementwise<Greater>, #tbe.elementwise<GreaterEqual>,
  #tbe.elementwise<Select>, #tbe.reduce<Sum>, #tbe.reduce<Mean>, #tbe.reduce<Max>,
  #tbe.reduce<Min>, #tbe.reduce<Prod>, #tbe.norm<Layer>, #tbe.norm<Rms>, #tbe.scatter<none>,
  #tbe.scatter<add>, #tbe.scatter<mul>, #tbe.scatter<max>, #tbe.scatter<min>, #tbe.pool<Max>,
  #tbe.pool<Average>, #tbe.resize<Nearest>, #tbe.resize<Bilinear>, #tbe.grid<asymmetric>,
  #tbe.grid<half_pixel>, #tbe.grid<align_corners>, #tbe.pad<Constant>, #tbe.pad<Reflect>,
  #tbe.pad<Edge>, #tbe.l1_fusion<depth>, #tbe.l1_fusion<breadth>, #tbe.engine<ai_core>,
  #tbe.engine<ai_cpu>, #tbe.engine<view>, #tbe.pattern<Opaque>, #tbe.pattern<ElemWise>,
  #tbe.pattern<Broadcast>, #tbe.pattern<Broadcast_Nz>, #tbe.pattern<CommReduce>,
  #tbe.pattern<TupleReduce>, #tbe.pattern<bn_reduce>, #tbe.pattern<bn_update>, #tbe.pattern<Norm>,
  #tbe.pattern<Softmax>, #tbe.pattern<Segment>, #tbe.pattern<Convolution>,
  #tbe.pattern<DepthwiseConvolution>, #tbe.pattern<QuantConvolution>, #tbe.pattern<Conv3d>,
  #tbe.pattern<Conv2d_backprop_input>, #tbe.pattern<Conv2d_backprop_filter>, #tbe.pattern<Matmul>,
  #tbe.pattern<BatchMatmul>, #tbe.pattern<GEMM>, #tbe.pattern<quant>, #tbe.pattern<dequant>,
  #tbe.pattern<requant>, #tbe.pattern<dequant_s16>, #tbe.pattern<requant_s16>,
  #tbe.pattern<anti_quant>, #tbe.pattern<fixpipe>, #tbe.pattern<aipp>, #tbe.pattern<Pool2d>,
  #tbe.pattern<MaxPool>, #tbe.pattern<read_select>, #tbe.pattern<write_select>,
  #tbe.pattern<strided_read>, #tbe.pattern<strided_write>, #tbe.pattern<confusiontranspose>,
  #tbe.pattern<Transdata>, #tbe.placement<ddr>, #tbe.placement<l1>, #tbe.placement<l2>,
  #tbe.placement<ub>, #tbe.placement<reserved>, #tbe.placement<ddr, base = none>,
  #tbe.placement<ddr, base = workspace>, #tbe.placement<ddr, base = weight>,
  #tbe.placement<ddr, base = net_edge>, #tbe.slot<arena 0>, #tbe.slot<scratch 0>,
  #tbe.slot<output 0>, #tbe.slot<bin 0>, #tbe.l1<staging = dummy>,
  #tbe.tensor_desc<f32, <ND>, atomic = add>, #tbe.tensor_desc<f32, <ND>, atomic = sub>,
  #tbe.tensor_desc<f32, <ND>, atomic = mul>, #tbe.tensor_desc<f32, <ND>, atomic = div>]}

}

{-# dialect_resources: {builtin: {weight: "0x040000000000803F00000040"}} #-}

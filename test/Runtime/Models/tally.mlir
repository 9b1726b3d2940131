// A decoder whose logits count how often each of three tokens has come.
!ids = tensor<2x?xi64, #tbe.sizes<(new = 1:?) [2, new]>>
!mask = tensor<2x?xi64, #tbe.sizes<(total = 1:?) [2, total]>>
!past = tensor<2x?x3xf32, #tbe.sizes<(past = 0:?) [2, past, 3]>>
!new = tensor<2x?x3xf32, #tbe.sizes<(new = 1:?) [2, new, 3]>>
!all = tensor<2x?x3xf32, #tbe.sizes<(new = 1:?, past = 0:?) [2, new + past, 3]>>
!weights = tensor<2x?xf32, #tbe.sizes<(total = 1:?) [2, total]>>
!row = tensor<2x1x?xf32, #tbe.sizes<(total = 1:?) [2, 1, total]>>

func.func @tally(%ids: !ids {tbe.name = "input_ids"}, %mask: !mask {tbe.name = "attention_mask"},
                 %past: !past {tbe.name = "past_key_values.0.key"})
    -> (tensor<2x1x3xf32> {tbe.name = "logits"}, !all {tbe.name = "present.0.key"}) {
  %table = tbe.constant dense<[[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]]> : tensor<3x3xf32>
  %new = tbe.gather %table, %ids axis 0 : (tensor<3x3xf32>, !ids) -> !new
  %all = tbe.concat %past, %new axis 1 : (!past, !new) -> !all
  %weights = tbe.cast %mask : !mask -> !weights
  %row = tbe.reshape %weights : !weights -> !row
  %counts = tbe.matmul %row, %all : (!row, !all) -> tensor<2x1x3xf32>
  return %counts, %all : tensor<2x1x3xf32>, !all
}

; ModuleID = '<stdin>'
source_filename = "small.c"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

; Function Attrs: nounwind uwtable
define dso_local i32 @sum_squares(ptr noundef %0, i32 noundef %1) #0 {
  br label %3

3:                                                ; preds = %5, %2
  %.08 = phi i32 [ 0, %2 ], [ %10, %5 ]
  %.0 = phi i32 [ 0, %2 ], [ %11, %5 ]
  %4 = icmp slt i32 %.0, %1
  br i1 %4, label %5, label %12

5:                                                ; preds = %3
  %6 = zext nneg i32 %.0 to i64
  %7 = getelementptr inbounds i32, ptr %0, i64 %6
  %8 = load i32, ptr %7, align 4, !tbaa !4
  %9 = call i32 @square(i32 noundef %8)
  %10 = add nsw i32 %.08, %9
  %11 = add nuw nsw i32 %.0, 1
  br label %3, !llvm.loop !8

12:                                               ; preds = %3
  ret i32 %.08
}

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.start.p0(i64 immarg, ptr nocapture) #1

; Function Attrs: nounwind uwtable
define internal i32 @square(i32 noundef %0) #0 {
  %2 = mul nsw i32 %0, %0
  ret i32 %2
}

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.end.p0(i64 immarg, ptr nocapture) #1

; Function Attrs: nounwind uwtable
define internal i32 @never_called(i32 noundef %0) #0 {
  %2 = mul nsw i32 %0, 7
  %3 = add nsw i32 %2, 3
  ret i32 %3
}

; Function Attrs: nounwind uwtable
define dso_local void @scale_add(ptr noalias noundef %0, ptr noalias noundef %1, float noundef %2, float noundef %3, i32 noundef %4) #0 {
  br label %6

6:                                                ; preds = %8, %5
  %.0 = phi i32 [ 0, %5 ], [ %16, %8 ]
  %7 = icmp slt i32 %.0, %4
  br i1 %7, label %8, label %17

8:                                                ; preds = %6
  %9 = zext nneg i32 %.0 to i64
  %10 = getelementptr inbounds float, ptr %1, i64 %9
  %11 = load float, ptr %10, align 4, !tbaa !10
  %12 = fmul float %2, %3
  %13 = call float @llvm.fmuladd.f32(float %11, float %2, float %12)
  %14 = zext nneg i32 %.0 to i64
  %15 = getelementptr inbounds float, ptr %0, i64 %14
  store float %13, ptr %15, align 4, !tbaa !10
  %16 = add nuw nsw i32 %.0, 1
  br label %6, !llvm.loop !12

17:                                               ; preds = %6
  ret void
}

; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare float @llvm.fmuladd.f32(float, float, float) #2

; Function Attrs: nounwind uwtable
define dso_local i32 @triangle(i32 noundef %0) #0 {
  br label %2

2:                                                ; preds = %4, %1
  %.06 = phi i32 [ 0, %1 ], [ %5, %4 ]
  %.0 = phi i32 [ 0, %1 ], [ %6, %4 ]
  %3 = icmp ult i32 %.0, %0
  br i1 %3, label %4, label %7

4:                                                ; preds = %2
  %5 = add i32 %.06, %.0
  %6 = add i32 %.0, 1
  br label %2, !llvm.loop !13

7:                                                ; preds = %2
  ret i32 %.06
}

; Function Attrs: nounwind uwtable
define dso_local i32 @upper_sum(ptr noundef %0) #0 {
  br label %2

2:                                                ; preds = %13, %1
  %.010 = phi i32 [ 0, %1 ], [ %.1, %13 ]
  %.09 = phi i32 [ 0, %1 ], [ %14, %13 ]
  %3 = icmp ult i32 %.09, 3
  br i1 %3, label %4, label %15

4:                                                ; preds = %2, %6
  %.1 = phi i32 [ %11, %6 ], [ %.010, %2 ]
  %.0 = phi i32 [ %12, %6 ], [ %.09, %2 ]
  %5 = icmp ult i32 %.0, 3
  br i1 %5, label %6, label %13

6:                                                ; preds = %4
  %7 = zext nneg i32 %.09 to i64
  %8 = zext nneg i32 %.0 to i64
  %9 = getelementptr inbounds [3 x i32], ptr %0, i64 %7, i64 %8
  %10 = load i32, ptr %9, align 4, !tbaa !4
  %11 = add nsw i32 %.1, %10
  %12 = add nuw nsw i32 %.0, 1
  br label %4, !llvm.loop !14

13:                                               ; preds = %4
  %14 = add nuw nsw i32 %.09, 1
  br label %2, !llvm.loop !15

15:                                               ; preds = %2
  ret i32 %.010
}

attributes #0 = { nounwind uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #1 = { nocallback nofree nosync nounwind willreturn memory(argmem: readwrite) }
attributes #2 = { nocallback nofree nosync nounwind speculatable willreturn memory(none) }

!llvm.module.flags = !{!0, !1, !2, !3}

!0 = !{i32 1, !"wchar_size", i32 4}
!1 = !{i32 8, !"PIC Level", i32 2}
!2 = !{i32 7, !"PIE Level", i32 2}
!3 = !{i32 7, !"uwtable", i32 2}
!4 = !{!5, !5, i64 0}
!5 = !{!"int", !6, i64 0}
!6 = !{!"omnipotent char", !7, i64 0}
!7 = !{!"Simple C/C++ TBAA"}
!8 = distinct !{!8, !9}
!9 = !{!"llvm.loop.mustprogress"}
!10 = !{!11, !11, i64 0}
!11 = !{!"float", !6, i64 0}
!12 = distinct !{!12, !9}
!13 = distinct !{!13, !9}
!14 = distinct !{!14, !9}
!15 = distinct !{!15, !9}

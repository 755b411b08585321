! Marks regions of a Fortran program for rlprof. Compile this file with the program, and link with -lrlprof.
!
!   use rlprof
!   call rlprof_begin("solve")
!   ...
!   call rlprof_end("solve")
!
! Blanks at the end of a name are ignored.
!
! SPDX-License-Identifier: MIT
module rlprof
  use, intrinsic :: iso_c_binding, only: c_char, c_size_t
  implicit none
  private
  public :: rlprof_begin, rlprof_end

  interface
    subroutine begin_text(name, length) bind(c, name="rlprof_begin_text")
      import :: c_char, c_size_t
      character(kind=c_char), intent(in) :: name(*)
      integer(c_size_t), value :: length
    end subroutine begin_text

    subroutine end_text(name, length) bind(c, name="rlprof_end_text")
      import :: c_char, c_size_t
      character(kind=c_char), intent(in) :: name(*)
      integer(c_size_t), value :: length
    end subroutine end_text
  end interface

contains

  subroutine rlprof_begin(name)
    character(len=*), intent(in) :: name
    call begin_text(name, len_trim(name, c_size_t))
  end subroutine rlprof_begin

  subroutine rlprof_end(name)
    character(len=*), intent(in) :: name
    call end_text(name, len_trim(name, c_size_t))
  end subroutine rlprof_end

end module rlprof

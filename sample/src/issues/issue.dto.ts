import { Type } from 'class-transformer';
import { IsEnum, IsInt, IsOptional, IsString, Length, Max, MaxLength, Min } from 'class-validator';
import { Priority, Status } from './issue.entity.js';

class IssueDetailsDto {
  @IsOptional()
  @IsString()
  @MaxLength(10_000)
  description?: string;

  @IsOptional()
  @IsEnum(Priority)
  priority?: Priority;

  @IsOptional()
  @IsInt()
  assigneeId?: number | null;
}

export class CreateIssueDto extends IssueDetailsDto {
  @IsString()
  @Length(3, 120)
  title: string;
}

export class UpdateIssueDto extends IssueDetailsDto {
  @IsOptional()
  @IsString()
  @Length(3, 120)
  title?: string;

  @IsOptional()
  @IsEnum(Status)
  status?: Status;

  /** With this, nothing changes unless the issue still has that status. */
  @IsOptional()
  @IsEnum(Status)
  expectedStatus?: Status;
}

export class IssueFilterDto {
  @IsOptional()
  @IsEnum(Status)
  status?: Status;

  @IsOptional()
  @IsString()
  search?: string;

  @IsOptional()
  @Type(() => Number)
  @IsInt()
  @Min(1)
  @Max(100)
  limit?: number;

  @IsOptional()
  @Type(() => Number)
  @IsInt()
  @Min(0)
  @Max(1_000_000)
  offset?: number;
}
